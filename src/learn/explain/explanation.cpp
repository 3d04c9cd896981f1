#include "learn/explain/explanation.hpp"

#include <algorithm>
#include <utility>

#include "os/fail.hpp"

namespace transom::explain {
namespace {

/// The step has the trace of a sample. The limit takes about a minute.
void check_can_count_all(LaunchReport const& step, arch::GpuLimits const& gpu) {
  constexpr double most_accesses = 1e9;
  auto accesses = static_cast<double>(step.trace.blocks) * static_cast<double>(step.block.x * step.block.y);
  for (emulator::AccessCount const& count : step.trace.accesses) accesses += count.requests * gpu.warp_size;
  if (accesses <= most_accesses) return;
  fail(ErrorCode::invalid_argument,
       "--every-block: {} makes about {:.2g} accesses, and at most {:.2g} are counted; leave it out for a "
       "sample, or give smaller operands",
       step.kernel, accesses, most_accesses);
}

}  // namespace

std::string Explanation::name_of(int phantom) const {
  if (phantom == emulator::shared_memory) return "shared";
  return std::cmp_less(phantom, arrays.size()) ? arrays[phantom].name : "scratch";
}

void Explanation::add(std::string const& name, ConstView const& view) {
  if (std::cmp_greater(view.size() * view.dtype().size(), max_phantom_bytes))
    fail(ErrorCode::invalid_argument, "explain: {} would have more than 2^51 bytes", name);
  arrays.push_back({name, view.dtype(), view.shape()});
}

Explanation begin_explanation(View const& out, std::span<Operand const> operands) {
  Explanation explanation;
  explanation.add("result", out);
  for (Operand const& operand : operands) explanation.add(operand.name(), *operand.view());
  return explanation;
}

Totals totals_of(std::span<LaunchReport const> steps, bool shared) {
  Totals totals;
  for (LaunchReport const& step : steps) {
    for (emulator::AccessCount const& count : step.trace.accesses) {
      if ((count.site.array == emulator::shared_memory) != shared) continue;
      totals.requests += step.launches * count.requests;
      totals.units += step.launches * count.units;
      totals.fewest_units += step.launches * count.fewest_units;
      totals.conflict_ways = std::max(totals.conflict_ways, count.conflict_ways);
    }
  }
  return totals;
}

// What NVIDIA's CUB library aims at on a V100, an A100, an H100, and from the H200 on. For AMD it is a guess.
int bytes_to_hide_latency(hardware::Architecture const& gpu) {
  if (gpu.vendor == hardware::Vendor::amd) return 16 << 10;
  return (gpu.version < 80 ? 12 : gpu.version < 90 ? 16 : gpu.version == 90 ? 32 : 48) << 10;
}

Inspector::Inspector(arch::GpuLimits const& gpu, bool every_block)
    : registers_(gpu), every_block_(every_block) {
  static_cast<void>(hardware::global_cost(gpu, {.active = 1}));
}

void Inspector::inspect(LaunchReport& step, std::function<void()> const& emulate) {
  auto const& [grid, block] = std::tie(step.grid, step.block);
  step.registers = registers_.count(step.source, step.target_suffix);
  step.occupancy = hardware::occupancy(gpu(), {.threads = static_cast<int>(block.x * block.y * block.z),
                                               .registers = step.registers.value_or(0),
                                               .shared_bytes = step.shared_bytes});
  step.trace = emulator::trace(gpu(), emulate);
  if (every_block_ && step.trace.traced_blocks < step.trace.blocks) {
    check_can_count_all(step, gpu());
    step.trace = emulator::trace(gpu(), emulate, INT64_MAX);
  }
  double const resident = std::min<double>(
      step.occupancy.blocks_per_sm, static_cast<double>(grid.x * grid.y * grid.z) / gpu().multiprocessors);
  step.filled = step.occupancy.occupancy * resident / std::max(step.occupancy.blocks_per_sm, 1);
  step.bytes_in_flight = resident * step.trace.bytes_in_flight;
}

}  // namespace transom::explain
