#include "gpu/plan/formula_plan.hpp"

#include <algorithm>
#include <utility>

namespace transom::gpu {

static_assert(expr::max_step_inputs < portable::max_tile_operands &&
              expr::max_step_scalars <= portable::max_scalars);

FormulaPlan::FormulaPlan(TilePlan const& tiles, LoopNest const& nest)
    : tile(tiles.tile),
      arguments{.scalars = {}, .groups = {}, .tile = tiles.arguments},
      blocks(tiles.blocks) {
  for (std::size_t operand = 0; operand < nest.operands.size(); ++operand) {
    addresses_[operand] = reinterpret_cast<std::uintptr_t>(nest.operands[operand].data);
  }
}

void FormulaPlan::aim(LoopNest const& nest, std::span<portable::Value const> scalars) {
  for (std::size_t operand = 0; operand < nest.operands.size(); ++operand)
    move(operand, nest.operands[operand].data);
  std::ranges::copy(scalars, arguments.scalars);
}

void FormulaPlan::move(std::size_t operand, void const* data) {
  auto const address = reinterpret_cast<std::uintptr_t>(data);
  char*& base = arguments.tile.operands[operand].base;
  base = reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(base) +
                                 (address - std::exchange(addresses_[operand], address)));
}

}  // namespace transom::gpu
