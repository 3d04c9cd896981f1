// What the planner expects a tile to cost. Its *traits* are the properties that decide its speed, which the
// tuner records too. gpu/tuning.hpp has their weights.
#pragma once

#include <array>
#include <span>
#include "arch/architectures.hpp"
#include "gpu/tile/box.hpp"
#include "gpu/tile/grid.hpp"
#include "gpu/tuning.hpp"

namespace transom::gpu {

struct SideTraits {
  double run_bytes;   ///< Contiguous in memory, on average, in tiles that the array's edges cut short too.
  double line_bytes;  ///< Contiguous in memory if the cut were whole.
  int alignment;      ///< Of the runs, up to 256.
  double weight;      ///< Its bytes, as a multiple of half of all that move: 1 for each side of a copy.
};

struct TileTraits {
  double bytes;  ///< Half of all that a full tile moves, halo aside.
  double fill;   ///< The share of all tiles that lies inside the array.
  double halo;   ///< Bytes staged twice, as a share of `bytes`.
  double tiles;
  int grid_axes;
  std::array<SideTraits, kernels::max_tile_operands> sides;  ///< By operand.
};

/// The tile has its threads.
TileTraits tile_traits(WordNest const& nest, Box const& box, kernels::Tile const& tile);

/// The expected time, in units of a plain copy's.
double tile_cost(TileTuning const& tuning, kernels::Tile const& tile, TileTraits const& traits,
                 arch::GpuLimits const& gpu, int program_registers = 0);

/// What an order of the blocks adds to that.
double order_cost(TileTuning const& tuning, WordNest const& nest, Box const& box, TileTraits const& traits,
                  std::span<GridAxis const> grid);

}  // namespace transom::gpu
