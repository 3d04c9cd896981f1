// Plans an elementwise expression: a copy's search, over more operands.
#pragma once

#include <array>
#include <span>
#include <vector>
#include "expr/ir/program.hpp"
#include "gpu/map/arguments.cuh"
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/tile_plan.hpp"

namespace transom::gpu {

/// The launch of a kernel that runs a program.
struct ProgramPlan {
  explicit ProgramPlan(TilePlan const& tiles)
      : tile(tiles.tile),
        arguments{.scalars = {}, .groups = {}, .tile = tiles.arguments},
        blocks(tiles.blocks) {}

  kernels::Tile tile;  ///< Without its staging.
  kernels::ProgramArguments<> arguments;
  unsigned blocks;
  /// How many partial results a reduction writes for each result. If several, another launch must reduce
  /// them.
  std::int64_t partials = 1;
  int joined_rows = 1;  ///< As in `ReduceShape`.
  double cost = 0;      ///< Of a fusion, in plain copies of as many bytes.
};

ProgramPlan plan_map(expr::Map const& step, arch::GpuLimits const& gpu);

/// A word to each thread, in the output's order. All nests of up to four axes share one kernel.
ProgramPlan plan_generic_map(LoopNest const& nest, int warp_size);

// The steps of `plan_map`, for the tuner and the tests.

WordNest make_map_nest(expr::Map const& step);

/// The boxes worth a look. They have runs for the output's layout and two others; an input in yet another
/// gets what runs it gets.
void for_each_map_box(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit);

/// Whether a thread's passes can be unrolled, and compute at most so many words.
bool unrolls(kernels::Tile const& tile, int words);

using ScoreVisitor = std::function<void(Box const&, kernels::Tile const&, double cost)>;
void score_map_tiles(WordNest const& nest, expr::Program const& program, arch::GpuLimits const& gpu,
                     ScoreVisitor const& visit);

/// The orders of the blocks among which it chooses.
std::vector<GridOrder> map_orders(WordNest const& nest);

}  // namespace transom::gpu
