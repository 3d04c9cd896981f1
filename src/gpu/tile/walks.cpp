#include "gpu/tile/walks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "gpu/tile/tile_map.cuh"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// The bytes in the first `edges` edges of an operand's walk, halo included.
int prefix_bytes(Tile const& tile, int operand, int edges) {
  int bytes = tile.walks[operand].word;
  for (int at = 0; at < edges; ++at) bytes *= staged_extent(tile.edges[tile.walks[operand].order[at]]);
  return bytes;
}

int widest_access(WordNest const& nest, int operand) {
  return operand == output ? nest.vector_bytes : max_vector_bytes;
}

void measure_run(WordNest const& nest, int operand, Tile& tile) {
  Walk& walk = tile.walks[operand];
  for (int at = 0; at < tile.rank; ++at) {
    walk.inner_words[at] = at < walk.run_rank ? prefix_bytes(tile, operand, at) / walk.word : 0;
  }
  walk.run_bytes = prefix_bytes(tile, operand, walk.run_rank);
  walk.step_bytes = prefix_bytes(tile, operand, walk.run_rank - 1);
  walk.halo_bytes = walk.run_rank == 0 ? 0 : tile.edges[walk.order[walk.run_rank - 1]].halo * walk.step_bytes;
  walk.rows = prefix_bytes(tile, operand, tile.rank) / walk.run_bytes;
  walk.access_bytes = walk.access == Access::words ? walk.word : widest_access(nest, operand);

  int covered = walk.run_bytes;
  if (walk.access == Access::shifted) {
    // A load makes up the last 3 bytes of a shift from the vector after it.
    covered += operand != output  ? max_vector_bytes - std::max(walk.word, 4)
               : tile.window == 0 ? sector_bytes - walk.word
                                  : -walk.halo_bytes;
  }
  walk.accesses = divide_up(covered, walk.access_bytes);
}

void order_edges(WordNest const& nest, Box const& box, int operand, Tile& tile) {
  Walk& walk = tile.walks[operand];
  walk.word = nest.word(operand);
  int placed = 0;
  for (std::int64_t const axis : nest.orders[nest.stages(operand) ? operand : output]) {
    auto const edge = std::ranges::find(box.used(), axis, &BoxEdge::axis);
    if (edge == box.used().end()) continue;
    int const number = static_cast<int>(edge - box.used().begin());
    walk.order[placed++] = number;
    if (!edge->cut) continue;
    auto const breaks = [&](int inner, int outer) { return !nest.continues(operand, inner, outer); };
    bool const even = std::ranges::adjacent_find(edge->axes(), breaks) == edge->axes().end();
    walk.parts[tile.edges[number].cut] = even ? 1 : edge->part_count;
  }
}

/// Gives the output's run a halo deep enough for any window. False if there is nothing to gain.
bool add_halo(WordNest const& nest, Box const& box, Tile& tile) {
  int const rank = contiguous_rank(nest, box, tile, output);
  if (rank == 0 || run_alignment(nest, box, tile, output) >= box.window) return false;
  Edge& edge = tile.edges[tile.walks[output].order[rank - 1]];
  int const step = prefix_bytes(tile, output, rank - 1);
  if (edge.cut == none || edge.extent * step % box.window != 0) return false;
  edge.halo = divide_up(box.window - nest.word(), step);
  return true;
}

void choose_access(WordNest const& nest, Box const& box, int operand, Tile& tile) {
  Walk& walk = tile.walks[operand];
  walk.run_rank = contiguous_rank(nest, box, tile, operand);
  measure_run(nest, operand, tile);
  int const widest = widest_access(nest, operand);
  bool const pinned = operand == output && (tile.window != 0 || tile.elastic != 0);
  bool const aligned = !pinned && (operand == output || !box.assume_shifted_input) &&
                       run_alignment(nest, box, tile, operand) >= widest && walk.halo_bytes % widest == 0;
  walk.access = aligned ? Access::aligned : Access::shifted;
  if (pinned) return;
  if (!aligned && (walk.run_bytes < 2 * max_vector_bytes || !can_shift(nest, operand))) {
    walk.access = Access::words;
    walk.run_rank = 0;
  }

  // Rows that follow one another are as good as one run, and easier to spread over the banks. A shifted
  // output is the exception: every end of a run is a partly written sector.
  if ((operand == output || nest.packed_axes != 0) && !aligned) return;
  int const long_enough = !aligned ? 256 : operand == output ? widest : 64;
  for (int rank = 1; rank < walk.run_rank; ++rank) {
    int const bytes = prefix_bytes(tile, operand, rank);
    if (bytes >= long_enough && (!aligned || bytes % widest == 0)) walk.run_rank = rank;
  }
}

/// Once the output's access is chosen.
void finish_walks(WordNest const& nest, Box const& box, Tile& tile) {
  measure_run(nest, output, tile);
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    if (nest.stages(operand)) {
      choose_access(nest, box, operand, tile);
      measure_run(nest, operand, tile);
    } else {
      follow_output(nest, box, operand, tile);
    }
  }
}

Tile outline(WordNest const& nest, Box const& box) {
  Tile tile{};
  tile.mirror = none;
  tile.window = box.window;
  tile.elastic = box.elastic ? 1 : 0;
  tile.rank = box.rank;
  tile.operand_count = nest.operand_count();
  tile.stores = nest.stores;
  int cuts = 0;
  for (int edge = 0; edge < box.rank; ++edge) {
    tile.edges[edge] = {
        .extent = box.edges[edge].extent, .halo = 0, .cut = box.edges[edge].cut ? cuts++ : none};
  }
  for (int operand = 0; operand < tile.operand_count; ++operand) order_edges(nest, box, operand, tile);
  return tile;
}

}  // namespace

std::optional<Tile> make_tile(WordNest const& nest, Box const& box) {
  Tile tile = outline(nest, box);
  if (box.elastic && contiguous_rank(nest, box, tile, output) != box.rank) return std::nullopt;
  if (box.window != 0 && !add_halo(nest, box, tile)) return std::nullopt;
  choose_access(nest, box, output, tile);
  finish_walks(nest, box, tile);
  return tile;
}

Tile make_generic_tile(WordNest const& nest, Box const& box) {
  Tile tile = outline(nest, box);
  for (Walk& walk : std::span(tile.walks, tile.operand_count)) {
    for (int edge = 0; edge < box.rank; ++edge) walk.parts[tile.edges[edge].cut] = box.edges[edge].part_count;
  }
  tile.walks[output].access = Access::words;
  finish_walks(nest, box, tile);
  return tile;
}

Tile make_reducing_tile(WordNest const& nest, Box const& box) {
  Tile tile = outline(nest, box);
  tile.walks[output].access = Access::aligned;
  tile.walks[output].run_rank = std::max(nest.packed_axes, 1);
  tile.reduction.aligned_to = nest.aligned_to;
  tile.reduction.packed_rows = nest.packed_axes != 0 ? 1 : 0;
  tile.reduction.ragged =
      nest.aligned_to != 0 || (nest.packed_axes == 0 && nest.extent(0) % nest.vector_bytes != 0) ? 1 : 0;
  finish_walks(nest, box, tile);
  if (nest.packed_axes != 0) tile.walks[output].accesses = nest.row_threads;
  return tile;
}

std::int64_t tile_count(WordNest const& nest, Box const& box, Tile const& tile, int edge) {
  // Windows start early, so the last can end before the array does.
  return divide_up<std::int64_t>(full_extent(nest, box.edges[edge]) + tile.edges[edge].halo,
                                 tile.edges[edge].extent);
}

int contiguous_rank(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  std::int64_t bytes = walk.word;
  for (int at = 0; at < tile.rank; ++at) {
    BoxEdge const& edge = box.edges[walk.order[at]];
    if (nest.stride(operand, edge.axis()) != bytes) return at;
    bool const elastic = box.elastic && operand == output && at == 0;
    if (edge.cut && !elastic) return walk.parts[tile.edges[walk.order[at]].cut] == 1 ? at + 1 : at;
    bytes *= nest.extent(edge.axis());
  }
  return tile.rank;
}

int run_alignment(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  int const rank = contiguous_rank(nest, box, tile, operand);
  AxisSet inside;
  std::int64_t line = nest.word(operand);
  std::uint64_t bits = nest.address(operand) | planned_alignment;
  for (int at = 0; at < rank; ++at) {
    BoxEdge const& edge = box.edges[tile.walks[operand].order[at]];
    if (at == rank - 1) bits |= line * edge.extent;
    line *= full_extent(nest, edge);
    for (int const axis : edge.axes()) inside[axis] = true;
  }
  bits |= line;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (!inside[axis]) bits |= nest.stride(operand, axis);
  }
  return 1 << std::countr_zero(bits);
}

}  // namespace transom::gpu
