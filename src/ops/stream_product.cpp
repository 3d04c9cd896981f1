#include "ops/stream_product.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "device/conveyor.hpp"
#include "expr/types.hpp"
#include "ops/backends.hpp"
#include "os/fail.hpp"

namespace transom::ops {
namespace {

using expr::Op;
using expr::Product;

ConstView with_matrices_transposed(ConstView const& view) {
  Dims axes;
  while (axes.size() < view.rank()) axes.push_back(std::ssize(axes));
  std::swap(axes[view.rank() - 2], axes[view.rank() - 1]);
  return view.transposed(axes);
}

/// An operand's place on the GPU.
class Slots {
 public:
  Slots(PanelSlots plan, Device device)
      : plan_(plan),
        memory_(plan.bytes * plan.count, device),
        used_{device::Event(device), device::Event(device)} {}

  [[nodiscard]] std::byte* data() const { return memory_.data() + current_ * plan_.bytes; }
  /// Recorded after the latest arithmetic on the current slot.
  [[nodiscard]] device::Event& used() { return used_[current_]; }
  void advance() { current_ = (current_ + 1) % plan_.count; }

  /// Uploads a panel of an input, unless it is the one that is there. It keeps its own order, so the host
  /// only copies.
  expr::Matrices load(ConstView const& panel, device::Conveyor& conveyor) {
    expr::Matrices const given = expr::matrices_of(panel);
    bool const by_columns = std::abs(given.row_stride) < std::abs(given.column_stride);
    ConstView const source = by_columns ? with_matrices_transposed(panel) : panel;
    if (panel.data() != held_data_ || panel.shape() != held_shape_) {
      advance();
      used().make_wait(conveyor.stream());
      conveyor.upload(data(), source);
      held_data_ = panel.data();
      held_shape_ = panel.shape();
    }
    expr::Matrices const dense = expr::matrices_of(ConstView(data(), source.dtype(), source.shape()));
    return by_columns ? dense.transposed() : dense;
  }

 private:
  PanelSlots plan_;
  device::Buffer memory_;
  std::array<device::Event, 2> used_;
  int current_ = 0;
  void const* held_data_ = nullptr;
  Dims held_shape_;
};

/// `out = total + part`, cast to its own type.
void add_panels(expr::Backend& backend, View const& out, ConstView const& total, ConstView const& part) {
  expr::Type const type = expr::to_type(total.dtype()).value();
  expr::Program program{{{.op = Op::input, .type = type},
                         {.op = Op::input, .type = type, .index = 1},
                         {.op = Op::add, .type = type, .arguments = {0, 1}}}};
  if (out.dtype() != total.dtype()) {
    program.instructions.push_back(
        {.op = Op::cast, .type = expr::to_type(out.dtype()).value(), .arguments = {2}});
  }
  backend.map({program, {}, make_loop_nest(out, std::array{total, part})});
}

/// A panel of the output that has been queued, but not brought back.
struct Finished {
  View to;
  std::byte const* from;
  device::Event const* ready;
};

}  // namespace

void stream_panels(Product const& product, PanelPlan const& plan, expr::Backend& backend, Device device,
                   void* stream, Options const& options) {
  Slots a(plan.a, device);
  Slots b(plan.b, device);
  Slots out(plan.out, device);
  device::Buffer const sums(plan.sums.bytes * plan.sums.count, device);
  // Large enough for all threads to share a copy, and small enough to pin in a few milliseconds.
  device::Conveyor conveyor(
      device, std::min<std::int64_t>(std::max({plan.a.bytes, plan.b.bytes, plan.out.bytes}), 32 << 20));
  device::Event uploaded(device);

  auto const panels = static_cast<double>(panel_count(product, plan.size));
  double done = 0;
  std::optional<Finished> finished;
  auto const catch_up = [&] {
    if (finished) {
      finished->ready->make_wait(conveyor.stream());
      conveyor.download(finished->to, finished->from);
      finished.reset();
    }
    if (options.progress != nullptr) options.progress(options.progress_context, done++ / panels);
  };

  for_each_panel(product, plan.size, [&](Product const& panel, expr::Panel const& corner) {
    bool const first = corner.k == 0;
    bool const last = corner.k + panel.k == product.k;
    if (last) out.advance();
    View const target = panel.view_of_out();
    View const result(out.data(), target.dtype(), target.shape());
    auto const running = [&](int slot) {
      return View(sums.data() + slot * plan.sums.bytes, expr::to_dtype(product.sum_type()), target.shape());
    };

    Product moved = panel;
    moved.a = a.load(panel.view_of_a(), conveyor);
    moved.b = b.load(panel.view_of_b(), conveyor);
    moved.out = expr::matrices_of(first && last ? result : running(first ? 0 : 1));
    uploaded.record(conveyor.stream());
    uploaded.make_wait(stream);
    backend.multiply(moved);
    if (!first) add_panels(backend, last ? result : running(0), running(0), running(1));
    a.used().record(stream);
    b.used().record(stream);
    if (last) out.used().record(stream);
    catch_up();
    if (last) finished = {target, out.data(), &out.used()};
  });
  catch_up();
}

void stream_product(Product const& product, Options const& options) {
  if (options.memory != 0 && options.memory < least_streaming_memory) {
    fail(ErrorCode::invalid_argument, "matmul: a memory limit of {} bytes is too small; the least is {}",
         options.memory, least_streaming_memory);
  }
  Device const gpu = options.device.value();
  device::Stream const stream(gpu);
  gpu::Queue const queue(gpu, stream.handle());
  // The BLAS and the kernels need some memory too.
  std::size_t const available = std::max(queue.driver().free_memory_bytes() / 8 * 7, least_streaming_memory);
  auto const memory =
      static_cast<std::int64_t>(options.memory != 0 ? std::min(options.memory, available) : available);
  std::int64_t const scratch = std::min(memory / 8, queue.usual_scratch_bytes());
  Options const on_gpu{.stream = stream.handle(), .memory = static_cast<std::size_t>(scratch)};
  GpuBackend backend(queue, gpu, on_gpu);
  stream_panels(product, plan_panels(product, memory - scratch), backend, gpu, stream.handle(), options);
}

}  // namespace transom::ops
