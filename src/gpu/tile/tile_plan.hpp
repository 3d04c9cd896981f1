#pragma once

#include <optional>

#include "arch/architectures.hpp"
#include "gpu/tile/box.hpp"
#include "gpu/tile/grid.hpp"

namespace transom::gpu {

struct TilePlan {
  kernels::Tile tile;  ///< Without its staging.
  kernels::TileArguments<> arguments;
  unsigned blocks;

  [[nodiscard]] unsigned threads() const { return tile.threads; }
};

/// Whether a block of `tile.threads` has the registers and shared memory for this tile.
bool fits(kernels::Tile const& tile, arch::GpuLimits const& gpu);

/// The launch of a tile from `make_tile`, with its threads set; nothing if it has too many blocks or axes.
std::optional<TilePlan> plan_tiles(WordNest const& nest, Box const& box, kernels::Tile const& tile,
                                   std::vector<GridAxis> grid);

/// The same, in whichever of the orders should be fastest.
std::optional<TilePlan> plan_in_best_order(WordNest const& nest, Box const& box, kernels::Tile const& tile,
                                           std::span<GridOrder const> orders, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
