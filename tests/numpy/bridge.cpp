// What bridge.py loads: `evaluate` on any back end, and `verify`, in the C ABI's structs.
#include <span>
#include <string>
#include <vector>

#include "capi/adapters.hpp"
#include "checked_ptx.hpp"
#include "exec/cpu_fusion.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "exec/evaluate.hpp"
#include "expr/parse/parser.hpp"
#include "gpu/reduce/plan.hpp"
#include "learn/emulator/backend.hpp"
#include "reference/backend.hpp"
#include "reference/verify.hpp"

using namespace transom;
using namespace transom::capi;

/// Host memory that holds some of a call's arrays.
struct Region {
  std::byte* data;
  std::size_t bytes;
};

struct Call {
  char const* text;
  std::size_t operand_count;
  transom_operand const* operands;
  transom_dtype const* dtype;
  char const* transforms;

  [[nodiscard]] exec::Evaluation evaluation() const { return {"evaluate", expr::parse(text), transforms}; }
  [[nodiscard]] Options options() const {
    return {.dtype = dtype ? std::optional(from_c(*dtype)) : std::nullopt};
  }
};

namespace {

/// Copies of the regions on a device, in which arrays overlap and are aligned as they were.
class MirroredRegions {
 public:
  MirroredRegions(std::span<Region const> regions, Device device, std::size_t margin)
      : regions_(regions), device_(device) {
    for (Region const& region : regions) {
      std::size_t const skew = margin + reinterpret_cast<std::uintptr_t>(region.data) % 64;
      copies_.push_back(buffers_.emplace_back(skew + region.bytes + margin, device).data() + skew);
      device::upload(copies_.back(), region.data, region.bytes, device);
    }
  }

  [[nodiscard]] View of(ConstView const& view) const {
    std::byte* data = nullptr;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      std::size_t const offset = static_cast<std::byte const*>(view.data()) - regions_[index].data;
      if (offset < regions_[index].bytes) data = copies_[index] + offset;
    }
    return {data, view.dtype(), view.shape(), view.byte_strides(), device_};
  }

  [[nodiscard]] std::vector<std::span<std::byte>> copies() const {
    std::vector<std::span<std::byte>> all;
    all.reserve(copies_.size());
    for (std::byte* const copy : copies_) all.emplace_back(copy, regions_[all.size()].bytes);
    return all;
  }

  void bring_back() const {
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      device::download(regions_[index].data, copies_[index], regions_[index].bytes, device_);
    }
  }

 private:
  std::span<Region const> regions_;
  Device device_;
  std::vector<device::Buffer> buffers_;
  std::vector<std::byte*> copies_;
};

/// Gives a small fusion the tiles and the vectors of a large one.
class VariedEmulator final : public emulator::Backend {
 public:
  explicit VariedEmulator(unsigned seed) : Backend(seed), random_(seed) {}

 private:
  using Backend::plan;
  std::optional<gpu::ProgramPlan> plan(expr::Fusion const& step) override {
    auto const power = [&](unsigned most) { return 1 << random_() % (most + 1); };
    gpu::ReduceShape const shape{32 * power(2),
                                 power(2),
                                 random_() % 3 != 0 ? 16 : power(3),
                                 1 + power(2),
                                 1,
                                 random_() % 3 == 0,
                                 random_() % 2 == 0 ? 0 : power(4)};
    std::optional<gpu::ProgramPlan> const varied = plan_fusion(step, shape, limits());
    return varied ? varied : Backend::plan(step);
  }

  std::mt19937 random_;
};

/// The CPU's fusion, in boxes so small that a small array has many.
class SmallBoxes final : public reference::Backend {
  [[nodiscard]] bool holds_spans(expr::Fusion const& step) const override {
    return exec::cpu_holds_spans(step, 256);
  }
  void fuse(expr::Fusion const& step) override {
    std::optional<cpu::Task> const task = exec::plan_cpu_fusion(step, 256);
    task ? (*task)({.scalars = step.scalars}, [&](std::size_t bytes) { return scratch(bytes); })
         : Backend::fuse(step);
  }
};

}  // namespace

extern "C" {

TRANSOM_API transom_status bridge_find_gpu() {
  return status_of([] { device::choose("gpu"); });
}

TRANSOM_API transom_status bridge_results(Call const* call, transom_view* results, std::size_t* count) {
  return status_of([&] {
    *count = 0;
    std::vector<Operand> const operands = to_operands(call->operand_count, call->operands);
    expr::Graph const graph = call->evaluation().graph(operands, call->options().dtype);
    for (int const output : graph.outputs)
      results[(*count)++] = to_c(ConstView(results, graph.nodes[output].dtype, graph.nodes[output].shape));
  });
}

/// The CPU takes the same way as a GPU, so that it is tested on every machine.
TRANSOM_API transom_status bridge_evaluate(Call const* call, std::size_t output_count,
                                           transom_view const* out, char const* back_end, unsigned seed,
                                           std::size_t region_count, Region const* regions) {
  return status_of([&] {
    exec::Evaluation const evaluation = call->evaluation();
    std::vector<Operand> operands = to_operands(call->operand_count, call->operands);
    std::vector<View> outputs;
    for (transom_view const& output : std::span(out, output_count)) outputs.push_back(from_c(output));
    auto const run_on = [&](expr::Backend&& backend) {
      evaluation.run_on(backend, outputs, operands, call->options());
    };
    if (std::string_view(back_end) == "reference") return run_on(reference::Backend());
    if (std::string_view(back_end) == "emulator") return run_on(emulator::Backend(seed));
    if (std::string_view(back_end) == "varied emulator") return run_on(VariedEmulator(seed));
    if (std::string_view(back_end) == "small boxes") return run_on(SmallBoxes());

    static Device const gpu = device::find_gpu().value_or(device::first_gpu());
    bool const is_ptx = std::string_view(back_end) == "ptx";
    MirroredRegions const mirror({regions, region_count},
                                 std::string_view(back_end) == "gpu" ? gpu : Device(),
                                 is_ptx ? CheckedPtx::margin : 0);
    for (Operand& operand : operands) {
      if (operand.view() != nullptr) operand = {operand.name(), mirror.of(*operand.view())};
    }
    for (View& output : outputs) output = mirror.of(output);
    is_ptx ? run_on(CheckedPtx(mirror.copies())) : evaluation.run(outputs, operands, call->options());
    mirror.bring_back();
  });
}

/// Fails with the verdict's example if an element is wrong.
TRANSOM_API transom_status bridge_verify(Call const* call, transom_view const* result, std::size_t which,
                                         std::int64_t* undecided) {
  return status_of([&] {
    reference::Verdict const verdict =
        reference::verify(from_c(*result), Expression(call->text),
                          to_operands(call->operand_count, call->operands), call->options(), which);
    *undecided = verdict.undecided;
    if (verdict.wrong > 0)
      throw std::runtime_error(fmt::format("{} wrong: {}", verdict.wrong, verdict.example));
  });
}

}  // extern "C"
