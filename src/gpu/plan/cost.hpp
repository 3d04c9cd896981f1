// What the planner expects a tile to cost. The terms are the hardware's reasons; their weights were fitted to
// timings of some thousands of tiles on an H100, made with bench/tune_gpu.
#pragma once

#include <span>

#include "arch/gpu_limits.hpp"
#include "gpu/plan/grid.hpp"
#include "gpu/plan/traits.hpp"

namespace transom::gpu {

/// The expected time, in units of a plain copy's.
double tile_cost(portable::Tile const& tile, TileTraits const& traits, arch::GpuLimits const& gpu,
                 int formula_registers = 0);

/// What an order of the blocks adds to that.
double order_cost(WordNest const& nest, Box const& box, TileTraits const& traits,
                  std::span<GridAxis const> grid);

}  // namespace transom::gpu
