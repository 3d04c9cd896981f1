#pragma once

#include "portable/operation.hpp"

namespace transom::kernels {

/// What one access moves.
using Chunk = portable::Value;

/// Puts a word of `bytes` bytes at byte `at` of a chunk that is still zero there.
TRANSOM_INLINE void insert_word(Chunk& chunk, int at, Chunk const& word, int bytes) {
  TRANSOM_UNROLL
  for (int unit = 0; unit * 4 < bytes; ++unit) chunk.unit[at / 4 + unit] |= word.unit[unit] << (at % 4 * 8);
}

/// The word of `bytes` bytes at byte `at` of a chunk.
TRANSOM_INLINE Chunk extract_word(Chunk const& chunk, int at, int bytes) {
  if (bytes < 4) return {chunk.unit[at / 4] >> (at % 4 * 8) & ((1U << bytes * 8) - 1)};
  Chunk word{};
  TRANSOM_UNROLL
  for (int unit = 0; unit * 4 < bytes; ++unit) word.unit[unit] = chunk.unit[at / 4 + unit];
  return word;
}

/// The bytes of a chunk from `at` on, where `at` is a multiple of four.
TRANSOM_INLINE Chunk bytes_from(Chunk const& chunk, int at) {
  Chunk rest{};
  TRANSOM_UNROLL
  for (int unit = at / 4; unit < 4; ++unit) rest.unit[unit - at / 4] = chunk.unit[unit];
  return rest;
}

}  // namespace transom::kernels
