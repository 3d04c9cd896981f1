#include "gpu/plan/traits.hpp"

#include "gpu/plan/walks.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

SideTraits side_traits(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  SideTraits side{.run_bytes = 1.0 * nest.word(operand),
                  .line_bytes = 1.0 * nest.word(operand),
                  .alignment = run_alignment(nest, box, tile, operand),
                  .weight = 0};
  // An input that is not staged has the output's runs, whatever gaps or repeats they have in its memory.
  for (int at = 0, rank = contiguous_rank(nest, box, tile, nest.stages(operand) ? operand : output);
       at < rank; ++at) {
    int const edge = tile.walks[operand].order[at];
    auto const length = static_cast<double>(full_extent(nest, box.edges[edge]));
    side.line_bytes *= length;
    side.run_bytes *= length / static_cast<double>(tile_count(nest, box, tile, edge));
  }
  return side;
}

/// A block reads all of its tile of a staged input, even where that repeats.
double tile_traffic(WordNest const& nest, int operand) {
  return nest.stages(operand) ? nest.word(operand) : nest.traffic(operand);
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
  double half = 0;
  for (int operand = 0; operand < nest.operand_count(); ++operand) half += tile_traffic(nest, operand) / 2;
  TileTraits traits{
      .bytes = words * half,
      .fill = fill,
      .halo = tile.walks[output].rows * tile.walks[output].run_bytes / (words * nest.word()) - 1,
      .tiles = static_cast<double>(nest.loops.size()) / (words * fill),
      .grid_axes = grid_axes,
      .sides = {}};
  for (int operand = 0; operand < nest.operand_count(); ++operand) {
    traits.sides[operand] = side_traits(nest, box, tile, operand);
    traits.sides[operand].weight = tile_traffic(nest, operand) / half;
  }
  return traits;
}

}  // namespace transom::gpu
