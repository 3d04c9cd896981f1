#include "exec/streamed_matmul.hpp"
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <vector>
#include "core/dtypes.hpp"
#include "exec/device/pinned_staging.hpp"
#include "exec/gpu_backend.hpp"
#include "math/arithmetic.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"

namespace transom::exec {
namespace {

using expr::Matmul;
using expr::Matrices;
using expr::Panel;
using math::divide_up;

/// The extent and its halves. Long ones are multiples of a kernel's tile.
std::vector<std::int64_t> halves(std::int64_t extent) {
  std::vector lengths{extent};
  while (extent > 1) {
    extent = math::round_up<std::int64_t>(divide_up<std::int64_t>(extent, 2), extent > 256 ? 256 : 1);
    lengths.push_back(extent);
  }
  return lengths;
}

/// In floating point, since a broadcast operand can be of any size.
double panel_bytes(Panel const& size, Matrices const& stack, std::int64_t rows, std::int64_t columns) {
  return static_cast<double>(matrices_in(size, stack)) * static_cast<double>(rows) *
         static_cast<double>(columns) * size_of(stack.type);
}

PanelPlan slots_for(Matmul const& matmul, Panel const& size) {
  Panel const all = whole(matmul);
  auto const slots = [&](Matrices const& stack, std::int64_t Panel::* rows, std::int64_t Panel::* columns) {
    double const bytes = panel_bytes(size, stack, size.*rows, size.*columns);
    return PanelSlots{math::round_up<std::int64_t>(static_cast<std::int64_t>(std::min(bytes, 1e17)), 256),
                      bytes == panel_bytes(all, stack, all.*rows, all.*columns) ? 1 : 2};
  };
  PanelPlan plan{size,
                 slots(matmul.a, &Panel::m, &Panel::k),
                 slots(matmul.b, &Panel::k, &Panel::n),
                 slots(matmul.out, &Panel::m, &Panel::n),
                 {}};
  if (size.k < matmul.k)
    plan.sums = {plan.out.bytes * size_of(matmul.sum_type()) / size_of(matmul.out.type), 2};
  return plan;
}

/// Roughly, for PCIe 5 and an H100.
double seconds_for(Matmul const& matmul, Panel const& size) {
  constexpr double transfer_rate = 3e10;
  double const multiplication_rate = 5e14 / (size_of(matmul.a.type) * size_of(matmul.b.type));
  constexpr double panel_time = 1e-4;
  auto const count = [](std::int64_t extent, std::int64_t step) {
    return static_cast<double>(divide_up(extent, step));
  };
  double batches = 1;
  for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
    batches *= count(matmul.batch[axis], size.batch[axis]);
  double const outputs = batches * count(matmul.m, size.m) * count(matmul.n, size.n);
  double const panels = outputs * count(matmul.k, size.k);
  double const a = panel_bytes(size, matmul.a, size.m, size.k);
  double const b = panel_bytes(size, matmul.b, size.k, size.n);
  double const out = panel_bytes(size, matmul.out, size.m, size.n);
  // A panel that is still there from the step before is not sent again.
  bool const cuts_terms = size.k < matmul.k;
  double const moved = a * (cuts_terms || size.m < matmul.m ? panels : batches) +
                       b * (cuts_terms ? panels : batches * count(matmul.n, size.n)) + out * outputs;
  double const arithmetic =
      out / size_of(matmul.out.type) * static_cast<double>(size.k) / multiplication_rate;
  // The first panel's transfer and the last one's overlap nothing.
  double const exposed = (a + b + out) / transfer_rate;
  return std::max(moved / transfer_rate + arithmetic, exposed + arithmetic * panels) + panel_time * panels;
}

}  // namespace

PanelPlan plan_panels(Matmul const& matmul, std::int64_t memory) {
  PanelPlan best;
  double least = HUGE_VAL;
  auto const consider = [&](Panel const& size) {
    double const seconds = seconds_for(matmul, size);
    if (seconds >= least) return;
    if (PanelPlan const plan = slots_for(matmul, size); plan.bytes() <= memory) {
      best = plan;
      least = seconds;
    }
  };
  Panel size = whole(matmul);
  do {
    consider(size);
  } while (halve_batch(size));
  std::vector const columns = halves(matmul.n);
  std::vector const terms = halves(matmul.k);
  for (std::int64_t const m : halves(matmul.m)) {
    for (std::int64_t const n : columns) {
      for (std::int64_t const k : terms) consider({size.batch, m, n, k});
    }
  }
  return best;
}

namespace {

using expr::Matmul;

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
  expr::Matrices load(ConstView const& panel, device::PinnedStaging& staging) {
    expr::Matrices const given = expr::matrices_of(panel);
    bool const by_columns = std::abs(given.row_stride) < std::abs(given.column_stride);
    ConstView const source = by_columns ? with_matrices_transposed(panel) : panel;
    if (panel.data() != held_data_ || panel.shape() != held_shape_) {
      advance();
      used().make_wait(staging.stream());
      staging.upload(data(), source);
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
  Type const type = to_type(total.dtype()).value();
  expr::Program program{{{.op = Op::input, .type = type},
                         {.op = Op::input, .type = type, .index = 1},
                         {.op = Op::add, .type = type, .arguments = {0, 1}}}};
  if (out.dtype() != total.dtype()) {
    program.instructions.push_back({.op = Op::cast, .type = to_type(out.dtype()).value(), .arguments = {2}});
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

void stream_panels(Matmul const& matmul, PanelPlan const& plan, expr::Backend& backend, Device device,
                   void* stream, Options const& options) {
  Slots a(plan.a, device);
  Slots b(plan.b, device);
  Slots out(plan.out, device);
  device::Buffer const sums(plan.sums.bytes * plan.sums.count, device);
  // Large enough for all threads to share a copy, and small enough to pin in a few milliseconds.
  device::PinnedStaging staging(
      device, std::min<std::int64_t>(std::max({plan.a.bytes, plan.b.bytes, plan.out.bytes}), 32 << 20));
  device::Event uploaded(device);

  auto const panels = static_cast<double>(panel_count(matmul, plan.size));
  double done = 0;
  std::optional<Finished> finished;
  auto const catch_up = [&] {
    if (finished) {
      finished->ready->make_wait(staging.stream());
      staging.download(finished->to, finished->from);
      finished.reset();
    }
    if (options.progress != nullptr) options.progress(options.progress_context, done++ / panels);
  };

  for_each_panel(matmul, plan.size, [&](Matmul const& panel, expr::Panel const& corner) {
    bool const first = corner.k == 0;
    bool const last = corner.k + panel.k == matmul.k;
    if (last) out.advance();
    View const target = panel.view_of_out();
    View const result(out.data(), target.dtype(), target.shape());
    auto const running = [&](int slot) {
      return View(sums.data() + slot * plan.sums.bytes, to_dtype(matmul.sum_type()), target.shape());
    };

    Matmul moved = panel;
    moved.a = a.load(panel.view_of_a(), staging);
    moved.b = b.load(panel.view_of_b(), staging);
    moved.out = expr::matrices_of(first && last ? result : running(first ? 0 : 1));
    uploaded.record(staging.stream());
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

void stream_matmul(Matmul const& matmul, Options const& options) {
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
  GpuBackend backend(queue, on_gpu);
  stream_panels(matmul, plan_panels(matmul, memory - scratch), backend, gpu, stream.handle(), options);
}

}  // namespace transom::exec
