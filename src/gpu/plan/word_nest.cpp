#include "gpu/plan/word_nest.hpp"

#include <bit>

namespace transom::gpu {
namespace {

std::int64_t widest_word(LoopNest const& nest) {
  std::uint64_t bits = portable::chunk_bytes;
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
  int largest = operand_count() > 1 ? input : portable::output;
  for (int operand = 2; operand < operand_count(); ++operand) {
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
  return range.end - range.begin >= 3 * portable::chunk_bytes;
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

}  // namespace transom::gpu
