#include "gpu/overlap.hpp"

#include <algorithm>

#include "core/overlap.hpp"

namespace transom::gpu {

std::vector<OverlappingLaunches::Use> OverlappingLaunches::uses_of(Launch const& launch,
                                                                   LoopNest const* nest) {
  if (nest == nullptr || std::holds_alternative<Memcpy>(launch)) return {};
  std::size_t stores = 0;
  if (auto const* const work = std::get_if<ProgramLaunch>(&launch)) {
    // The nest has neither partial results nor a second total.
    if (work->plan.partials > 1 || work->plan.tile.reduction.totals > 1) return {};
    stores = work->plan.tile.stores;
  }
  std::vector<Use> uses;
  uses.reserve(nest->operands.size());
  for (LoopNest::Operand const& operand : nest->operands) {
    uses.push_back({{operand.data, DType::opaque(operand.element_size), nest->extents, operand.strides},
                    uses.empty() || uses.size() + stores >= nest->operands.size()});
  }
  return uses;
}

void set_start(KernelCall& call, Start start) {
  if (start == Start::afterwards) return;
  std::string const definition =
      start == Start::at_once ? "#define TRANSOM_OVERLAPS true\n" : "#define TRANSOM_OVERLAPS false\n";
  call.key += definition;
  call.source = [definition, plain = call.source] { return definition + plain(); };
  call.shape.starts_early = true;
}

Start OverlappingLaunches::add(Launch const& launch, LoopNest const* nest) {
  constexpr std::size_t most_compared = 48;
  std::vector<Use> const uses = uses_of(launch, nest);
  auto const is_free = [&](Use const& use) {
    return std::ranges::all_of(running_, [&](Use const& other) {
      return !(use.writes || other.writes) || overlap_between(use.array, other.array) == Overlap::none;
    });
  };
  bool const overlaps = !uses.empty() && !running_.empty() && running_.size() < most_compared &&
                        std::ranges::all_of(uses, is_free);
  if (!overlaps) running_.clear();
  running_.insert(running_.end(), uses.begin(), uses.end());
  // A matmul's few long blocks must be spread evenly, and not go to the multiprocessors that are free first.
  bool const multiplies =
      std::holds_alternative<PortableLaunch>(launch) || std::holds_alternative<TensorLaunch>(launch);
  return overlaps ? Start::at_once : multiplies ? Start::afterwards : Start::early;
}

}  // namespace transom::gpu
