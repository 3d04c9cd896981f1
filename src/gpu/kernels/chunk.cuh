#pragma once

#include "portable/annotations.hpp"

namespace transom::kernels {

/// Up to sixteen bytes in four registers. A narrower value fills the low bytes, and the rest are zero.
struct alignas(16) Chunk {
  unsigned unit[4];
};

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

}  // namespace transom::kernels
