#pragma once

#include "math/value.hpp"

namespace transom::kernels {

/// What one access moves.
using Vector = math::Value;

/// Puts a word of `bytes` bytes at byte `at` of a vector that is still zero there.
TRANSOM_INLINE void insert_word(Vector& vector, int at, Vector const& word, int bytes) {
  TRANSOM_UNROLL
  for (int unit = 0; unit * 4 < bytes; ++unit) vector.unit[at / 4 + unit] |= word.unit[unit] << (at % 4 * 8);
}

/// The word of `bytes` bytes at byte `at` of a vector.
TRANSOM_INLINE Vector extract_word(Vector const& vector, int at, int bytes) {
  if (bytes < 4) return {vector.unit[at / 4] >> (at % 4 * 8) & ((1U << bytes * 8) - 1)};
  Vector word{};
  TRANSOM_UNROLL
  for (int unit = 0; unit * 4 < bytes; ++unit) word.unit[unit] = vector.unit[at / 4 + unit];
  return word;
}

/// The bytes of a vector from `at` on, where `at` is a multiple of four.
TRANSOM_INLINE Vector bytes_from(Vector const& vector, int at) {
  Vector rest{};
  TRANSOM_UNROLL
  for (int unit = at / 4; unit < 4; ++unit) rest.unit[unit - at / 4] = vector.unit[unit];
  return rest;
}

}  // namespace transom::kernels
