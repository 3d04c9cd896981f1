#include "gpu/plan/traits.hpp"

#include "gpu/plan/walks.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

SideTraits side_traits(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  SideTraits side{.run_bytes = 1.0 * tile.word,
                  .line_bytes = 1.0 * tile.word,
                  .alignment = run_alignment(nest, box, tile, operand)};
  for (int at = 0, rank = contiguous_rank(nest, box, tile, operand); at < rank; ++at) {
    int const edge = tile.walks[operand].order[at];
    auto const length = static_cast<double>(full_extent(nest, box.edges[edge]));
    side.line_bytes *= length;
    side.run_bytes *= length / static_cast<double>(tile_count(nest, box, tile, edge));
  }
  return side;
}

}  // namespace

TileTraits tile_traits(WordNest const& nest, Box const& box, Tile const& tile) {
  auto const words = static_cast<double>(box.words());
  double fill = 1;
  int grid_axes = nest.rank();
  for (int edge = 0; edge < box.rank; ++edge) {
    grid_axes -= box.edges[edge].part_count - (box.edges[edge].cut ? 1 : 0);
    fill *= static_cast<double>(full_extent(nest, box.edges[edge])) /
            static_cast<double>(tile_count(nest, box, tile, edge) * box.edges[edge].extent);
  }
  return {.bytes = words * tile.word,
          .fill = fill,
          .halo = tile.walks[output].rows * tile.walks[output].run_bytes / (words * tile.word) - 1,
          .tiles = static_cast<double>(nest.loops.size()) / (words * fill),
          .grid_axes = grid_axes,
          .out = side_traits(nest, box, tile, output),
          .in = side_traits(nest, box, tile, 1)};
}

}  // namespace transom::gpu
