#include "gpu/tile/word_nest.hpp"
#include <algorithm>
#include <bit>
#include <functional>
#include "gpu/tile/box.hpp"
#include "gpu/tile/tile_map.cuh"
#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

std::int64_t widest_word(LoopNest const& nest) {
  std::uint64_t bits = kernels::max_vector_bytes;
  for (auto const& operand : nest.operands) {
    bits |= reinterpret_cast<std::uintptr_t>(operand.data) | operand.element_size;
    for (std::int64_t const stride : operand.strides) bits |= stride;
  }
  return std::int64_t{1} << std::countr_zero(bits);
}

void prepend(Dims& dims, std::int64_t value) {
  dims.push_back(value);
  std::rotate(dims.begin(), dims.end() - 1, dims.end());
}

}  // namespace

int WordNest::widest_input() const {
  int widest = 1;
  for (int operand = 1; operand < operand_count(); ++operand) widest = std::max(widest, word(operand));
  return widest;
}

int WordNest::largest_input() const {
  int largest = operand_count() > 1 ? input : kernels::output;
  for (int operand = 2; operand < first_store(); ++operand) {
    if (traffic(operand) > traffic(largest)) largest = operand;
  }
  return largest;
}

double WordNest::traffic(int operand) const {
  double bytes = word(operand);
  for (int axis = 0; axis < rank(); ++axis) {
    if (stride(operand, axis) == 0) bytes /= static_cast<double>(extent(axis));
  }
  return bytes;
}

WordNest make_word_nest(LoopNest const& nest) {
  WordNest words{.loops = nest, .orders = {}, .staged = {1}};
  LoopNest& loops = words.loops;
  std::int64_t const word = widest_word(nest);
  if (std::int64_t const count = nest.output().element_size / word; count > 1) {
    prepend(loops.extents, count);
    for (auto& operand : loops.operands) {
      prepend(operand.strides, word);
      operand.element_size = word;
    }
  }
  for (auto const& operand : loops.operands) words.orders.push_back(axes_by_stride(operand));

  // Only runs need to go forwards, so an input that is reversed along its innermost axis can hand that
  // reversal to the output, to which the axis only numbers rows.
  if (loops.rank() > 1 && words.orders[1][0] != 0 && words.stride(1, words.orders[1][0]) < 0) {
    flip_axis(loops, words.orders[1][0]);
  }
  return words;
}

bool can_shift(WordNest const& nest, int operand) {
  ByteRange const range = byte_range(nest.loops.extents, nest.loops.operands[operand]);
  return range.end - range.begin >= 3 * kernels::max_vector_bytes;
}

int index_bits(WordNest const& nest) {
  // A little below 2^32, since tiles overhang the array and its base is rounded down.
  constexpr std::int64_t limit = (std::int64_t{1} << 32) - (1 << 20);
  for (auto const& operand : nest.loops.operands) {
    ByteRange const range = byte_range(nest.loops.extents, operand);
    if (range.end - range.begin > limit) return 64;
  }
  return 32;
}

namespace {

using namespace kernels;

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
  if (nest.aligned_to != 0) return is_in_step(nest, operand, nest.aligned_to, bytes);
  if (tile.walks[output].access != Access::aligned) return is_in_step(nest, operand, output, bytes);
  return tile.reduction.ragged == 0 && run_alignment(nest, box, tile, operand) >= bytes;
}

}  // namespace

bool is_in_step(WordNest const& nest, int operand, int other, int bytes) {
  auto const in_step = [&](std::uint64_t others, std::uint64_t own) {
    return (others / nest.word(other) * nest.word(operand) - own) % bytes == 0;
  };
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (!in_step(nest.stride(other, axis), nest.stride(operand, axis))) return false;
  }
  return in_step(nest.address(other), nest.address(operand));
}

WordNest make_program_nest(LoopNest const& nest) {
  WordNest words{.loops = nest, .orders = {Dims{}}, .staged = {}};
  for (int axis = 0; axis < words.rank(); ++axis) words.orders[output].push_back(axis);
  for (int operand = 1; operand < words.operand_count(); ++operand) {
    words.orders.push_back(axes_by_stride(nest.operands[operand]));
    if (!follows_nest(words, operand)) words.staged.push_back(operand);
  }
  std::ranges::stable_sort(words.staged, std::greater(), [&](int operand) { return words.traffic(operand); });
  // A thread takes at most a sector of any input, so that a warp's loads stay coalesced.
  words.vector_bytes = std::min(max_vector_bytes, sector_bytes / words.widest_input() * words.word());
  return words;
}

void follow_output(WordNest const& nest, Box const& box, int operand, Tile& tile) {
  Walk& walk = tile.walks[operand];
  walk.run_rank = tile.walks[output].run_rank;
  walk.feed = is_repeated(nest, box, walk, operand)                        ? Feed::repeated
              : contiguous_rank(nest, box, tile, operand) >= walk.run_rank ? Feed::consecutive
                                                                           : Feed::scattered;
  int const bytes = walk.feed == Feed::repeated ? walk.word : vector_words(tile) * walk.word;
  bool const consecutive = walk.feed == Feed::consecutive && nest.packed_axes == 0;
  if (bytes == walk.word ||
      (consecutive && is_aligned_with_output(nest, box, tile, operand, std::min(bytes, max_vector_bytes)))) {
    walk.access = Access::aligned;
  } else {
    bool const in_units = consecutive && walk.word < 4 && bytes >= 8 && bytes <= max_vector_bytes;
    walk.access = in_units && can_shift(nest, operand) ? Access::shifted : Access::words;
  }
  walk.access_bytes = walk.access == Access::words ? walk.word : bytes;
}

}  // namespace transom::gpu
