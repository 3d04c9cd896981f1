// The launch of a kernel that computes.
#pragma once

#include <array>
#include <span>

#include "expr/program.hpp"
#include "gpu/plan/tile_plan.hpp"
#include "portable/formula.hpp"

namespace transom::gpu {

struct FormulaPlan {
  FormulaPlan(TilePlan const& tiles, LoopNest const& nest);

  /// Moves the plan to other arrays of the same layouts, whose addresses have the same remainders by
  /// `planned_alignment`; a reduction's output can be anywhere.
  void aim(LoopNest const& nest, std::span<portable::Value const> scalars);
  void aim_output(void const* data) { move(portable::output, data); }

  portable::Tile tile;  ///< Without its staging.
  portable::FormulaArguments<> arguments;
  unsigned blocks;
  /// How many partial results a reduction writes for each result. If several, another launch must fold them.
  std::int64_t partials = 1;
  int joined_rows = 1;  ///< As in `ReduceShape`.

 private:
  void move(std::size_t operand, void const* data);

  std::array<std::uintptr_t, portable::max_tile_operands> addresses_{};
};

}  // namespace transom::gpu
