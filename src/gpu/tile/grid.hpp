// Numbers the tiles. A GPU starts blocks in order, about a thousand at a time, so their numbering decides
// which parts of memory are in use together, and with that how often DRAM has to open another row.
#pragma once

#include <cstdint>
#include <vector>

#include "core/overlap.hpp"
#include "gpu/tile/box.hpp"

namespace transom::gpu {

/// One digit of a block's number.
struct GridAxis {
  std::int64_t count;
  std::int64_t step;         ///< Indices from one value of the digit to the next.
  int axis;                  ///< Of the nest.
  int edge;                  ///< The cut that it moves, or `none` for an axis outside the box.
  bool mirror_side = false;  ///< The first of the three digits that pair mirrored tiles.
};

/// Neighbouring blocks first extend the output's runs to so many bytes, then each staged input's, and then
/// follow the output's order. Before all that they pair mirrored tiles, if the box allows.
struct GridOrder {
  std::int64_t output_bytes;
  std::int64_t input_bytes;
  std::optional<Mirror> mirror = std::nullopt;
};

inline constexpr std::int64_t whole_runs = std::int64_t{1} << 60;

/// Those worth a look. The first two never split an axis, so that all matrices can have grids of one rank.
inline constexpr std::array<GridOrder, 5> grid_orders{
    {{whole_runs, 0}, {0, whole_runs}, {0, 2048}, {2048, whole_runs}, {4096, 4096}}};

/// Whether the mirror image of a tile is a tile.
bool is_symmetric(Box const& box, Mirror mirror);

/// The fastest digit first.
std::vector<GridAxis> make_grid(WordNest const& nest, Box const& box, kernels::Tile const& tile,
                                GridOrder order);

/// How many bytes on end of an operand's memory so many consecutive tiles cover.
double stretch_bytes(WordNest const& nest, Box const& box, std::span<GridAxis const> grid, double tiles,
                     int operand);

}  // namespace transom::gpu
