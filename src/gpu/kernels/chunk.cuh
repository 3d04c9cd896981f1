#pragma once

#include "portable/annotations.hpp"

namespace transom::kernels {

/// Up to sixteen bytes in four registers. A narrower value fills the low bytes, and the rest are zero.
struct alignas(16) Chunk {
  unsigned unit[4];
};

/// By value, so that the compiler picks between two registers and not between two addresses.
TRANSOM_INLINE unsigned select(bool condition, unsigned yes, unsigned no) { return condition ? yes : no; }

/// Puts a word of `bytes` bytes at byte `at` of a chunk that is still zero there.
TRANSOM_INLINE void insert_word(Chunk& chunk, int at, Chunk const& word, int bytes) {
  TRANSOM_UNROLL
  for (int unit = 0; unit * 4 < bytes; ++unit) chunk.unit[at / 4 + unit] |= word.unit[unit] << (at % 4 * 8);
}

/// The bytes of a chunk from `at` on, where `at` is a multiple of four.
TRANSOM_INLINE Chunk bytes_from(Chunk const& chunk, int at) {
  Chunk rest{};
  TRANSOM_UNROLL
  for (int unit = at / 4; unit < 4; ++unit) rest.unit[unit - at / 4] = chunk.unit[unit];
  return rest;
}

/// The units from number `first` on, and round again. Registers cannot be indexed, so this is eight selects.
TRANSOM_INLINE Chunk rotated(Chunk const& chunk, unsigned first) {
  Chunk half;
  Chunk whole;
  TRANSOM_UNROLL
  for (int at = 0; at < 4; ++at)
    half.unit[at] = select((first & 1) != 0, chunk.unit[(at + 1) % 4], chunk.unit[at]);
  TRANSOM_UNROLL
  for (int at = 0; at < 4; ++at)
    whole.unit[at] = select((first & 2) != 0, half.unit[(at + 2) % 4], half.unit[at]);
  return whole;
}

}  // namespace transom::kernels
