#include "gpu/plan/feeds.hpp"

#include <algorithm>
#include <functional>

#include "gpu/plan/walks.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

/// Whether the axes of the nest, in their order, walk an input's memory in its own order for long enough.
bool follows_nest(WordNest const& nest, int operand) {
  constexpr std::int64_t long_run_bytes = 256;
  std::int64_t bytes = nest.word(operand);
  auto const* own = nest.orders[operand].begin();
  for (int axis = 0; axis < nest.rank() && bytes < long_run_bytes; ++axis) {
    if (nest.stride(operand, axis) == 0) continue;
    if (*own++ != axis) return false;
    bytes *= nest.extent(axis);
  }
  return true;
}

bool is_repeated(WordNest const& nest, Box const& box, Walk const& walk, int operand) {
  return std::ranges::all_of(std::span(walk.order, walk.run_rank), [&](int edge) {
    return std::ranges::all_of(box.edges[edge].axes(),
                               [&](int axis) { return nest.stride(operand, axis) == 0; });
  });
}

/// Whether an input is on a multiple of `bytes` wherever an access of the output starts.
bool is_aligned_with_output(WordNest const& nest, Box const& box, Tile const& tile, int operand, int bytes) {
  if (tile.walks[output].access == Access::aligned) return run_alignment(nest, box, tile, operand) >= bytes;
  auto const in_step = [&](std::uint64_t out, std::uint64_t in) {
    return (out / nest.word() * nest.word(operand) - in) % bytes == 0;
  };
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (!in_step(nest.stride(output, axis), nest.stride(operand, axis))) return false;
  }
  return in_step(nest.address(output), nest.address(operand));
}

}  // namespace

WordNest make_formula_nest(LoopNest const& nest) {
  WordNest words{.loops = nest, .orders = {Dims{}}, .staged = {}};
  for (int axis = 0; axis < words.rank(); ++axis) words.orders[output].push_back(axis);
  for (int operand = 1; operand < words.operand_count(); ++operand) {
    words.orders.push_back(axes_by_stride(nest.operands[operand]));
    if (!follows_nest(words, operand)) words.staged.push_back(operand);
  }
  std::ranges::stable_sort(words.staged, std::greater(), [&](int operand) { return words.traffic(operand); });
  // A thread takes at most a sector of any input, so that a warp's loads stay coalesced.
  words.vector_bytes = std::min(chunk_bytes, sector_bytes / words.widest_input() * words.word());
  return words;
}

void follow_output(WordNest const& nest, Box const& box, int operand, Tile& tile) {
  Walk& walk = tile.walks[operand];
  walk.run_rank = tile.walks[output].run_rank;
  walk.feed = is_repeated(nest, box, walk, operand)                        ? Feed::repeated
              : contiguous_rank(nest, box, tile, operand) >= walk.run_rank ? Feed::consecutive
                                                                           : Feed::scattered;
  int const bytes = walk.feed == Feed::repeated ? walk.word : vector_words(tile) * walk.word;
  bool const consecutive = walk.feed == Feed::consecutive;
  if (bytes == walk.word ||
      (consecutive && tile.fold.ragged == 0 &&
       is_aligned_with_output(nest, box, tile, operand, std::min(bytes, chunk_bytes)))) {
    walk.access = Access::aligned;
  } else {
    bool const in_units = consecutive && walk.word < 4 && bytes >= 8 && bytes <= chunk_bytes;
    walk.access = in_units && can_shift(nest, operand) ? Access::shifted : Access::words;
  }
  walk.access_bytes = walk.access == Access::words ? walk.word : bytes;
}

}  // namespace transom::gpu
