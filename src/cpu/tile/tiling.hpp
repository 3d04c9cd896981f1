// A tile is a box over as many axes as it takes for every operand to be touched in long runs.
//
// All tiles have one shape. Where it does not divide an axis, the last tile is pulled back to end with the
// axis and repeats a little of its neighbour, so that the kernels have no edges and their index arithmetic
// can be done once, in tables.
//
// Tiles are visited in the input's order, because the hardware prefetches past the end of each run that is
// read and that effort should not be wasted. After a panel of such tiles the walk takes one step along the
// output, which continues the rows that the panel began.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/loop_nest.hpp"
#include "core/overlap.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {

struct Tiling {
  /// Moves `step` tiles along `axis`, `count` times. The axis on which a panel ends has two loops.
  struct Loop {
    std::size_t axis;
    std::int64_t count;
    std::int64_t step;
  };

  Dims extents;
  Dims box;
  std::vector<Loop> loops;       ///< Innermost first.
  std::int64_t panel_tiles = 1;  ///< Tiles this far apart in the walk continue each other's output rows.
  std::int64_t positions = 1;    ///< The length of the walk. A short last panel leaves some of it empty.
  /// If set, the walk has two positions for each step of its loops: a tile, and then its image. Those on the
  /// diagonal have no image, and those beyond it are left out. Images have one more place in the panel.
  std::optional<Mirror> mirror = std::nullopt;
};

struct Tile {
  Dims origin;
  Dims repeated;  ///< On each axis, how many of the first indices belong to the tile before.
  std::int64_t place_in_panel;
};

/// A stretch of a box that is contiguous under some strides.
struct Run {
  std::size_t rank;  ///< It spans this many of the leading axes.
  std::int64_t bytes;
};

Dims choose_box(LoopNest const& nest, Tuning const& tuning,
                std::optional<Mirror> const& mirror = std::nullopt);

Tiling plan_tiling(LoopNest const& nest, Tuning const& tuning,
                   std::optional<Mirror> const& mirror = std::nullopt);

std::optional<Tile> tile_at(Tiling const& tiling, std::int64_t position);

/// Calls `visit(tile, upcoming)` for the tiles at these positions. The last has no upcoming one.
template <class Visit>
void for_each_tile(Tiling const& tiling, IndexRange positions, Visit const& visit) {
  auto const next_tile = [&]() -> std::optional<Tile> {
    while (positions.begin < positions.end) {
      if (std::optional<Tile> tile = tile_at(tiling, positions.begin++)) return tile;
    }
    return std::nullopt;
  };
  for (std::optional<Tile> tile = next_tile(); tile;) {
    std::optional<Tile> const upcoming = next_tile();
    visit(*tile, upcoming);
    tile = upcoming;
  }
}

/// Where the tile's first element is.
inline std::byte* address_of(Tile const& tile, LoopNest::Operand const& operand) {
  return operand.data + offset_of(tile.origin, operand.strides);
}

/// The part of a nest that has these indices along `axis`.
LoopNest slice(LoopNest nest, std::size_t axis, IndexRange indices);

Run leading_run(Dims const& box, Dims const& strides, std::int64_t element_size);

/// The layout of a tile in cache: in the output's order, with padding between its rows.
struct Stage {
  Dims strides;
  std::int64_t bytes;
};

Stage plan_stage(Dims const& box, LoopNest::Operand const& output);

/// One in which the first `row_rank` axes are contiguous.
Stage plan_row_stage(Dims const& box, std::int64_t element_size, std::size_t row_rank);

}  // namespace transom::cpu
