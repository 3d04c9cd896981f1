// Exact integer products on hardware that multiplies only bytes.
//
// A value is the sum of its bytes, its *limbs*, each times a power of 256. So a product of matrices is the
// sum of the products of their *planes*, the matrices of one limb each. Limbs i and j weigh 256^(i + j): they
// lie on *diagonal* i + j, and a diagonal past the width of the result adds nothing to it.
#pragma once

#include "gpu/matmul/arguments.cuh"

namespace transom::kernels {

/// Bit i of a summary says that limb i is not 0 somewhere, and bit 8 + i that it is more than the sign of the
/// limb below.
inline constexpr int significant_bits = 8;
inline constexpr unsigned top_bit_is_set = 1U << 16;

struct LimbType {
  int bytes;
  int is_signed;
};

/// The limbs that a factor's values really need. All are unsigned but perhaps the highest.
struct Limbs {
  int count;
  bool has_sign;

  [[nodiscard]] TRANSOM_INLINE bool is_signed(int limb) const { return has_sign && limb == count - 1; }
};

TRANSOM_INLINE Limbs limbs_of(LimbType type, unsigned const* summary) {
  if (type.bytes == 1) return {1, type.is_signed != 0};
  unsigned const bits = *summary;
  bool const has_sign = type.is_signed != 0 && (bits & top_bit_is_set) != 0;
  unsigned const needed = (has_sign ? bits >> significant_bits : bits) & 0xFF;
  int count = 1;
  while (needed >> count != 0) ++count;
  return {count, has_sign};
}

/// How many products of planes they take.
TRANSOM_INLINE constexpr int limb_pairs(int a_limbs, int b_limbs, int result_bytes) {
  int pairs = 0;
  for (int i = 0; i < a_limbs; ++i) pairs += lesser(b_limbs, result_bytes - i);
  return pairs;
}

/// An accumulator has 32 bits, and a product of two limbs is at most 255 * 255 in magnitude. So it holds the
/// true sum of 33,025 of them, or of this many blocks.
inline constexpr unsigned exact_blocks = 256;

/// The order of work, for blocks `begin` to `end` of K. `multiply(i, j, first block, blocks)` adds to the
/// accumulators, `shift()` moves them up by a limb, and `flush(diagonal)` adds them to the result with that
/// weight and clears them.
///
/// Of the highest four diagonals, the result keeps 32 bits at most. They share the accumulators, by Horner's
/// rule, and those may wrap. Only a result of 64 bits has lower ones, which are flushed before they can.
template <class Multiply, class Shift, class Flush>
TRANSOM_INLINE void for_each_limb_product(int a_limbs, int b_limbs, int result_bytes, unsigned begin,
                                          unsigned end, Multiply const& multiply, Shift const& shift,
                                          Flush const& flush) {
  int const lowest_wrapping = greater(result_bytes - 4, 0);
  TRANSOM_NO_UNROLL
  for (int diagonal = lesser(a_limbs + b_limbs - 2, result_bytes - 1); diagonal >= 0; --diagonal) {
    bool const may_wrap = diagonal >= lowest_wrapping;
    int const last = lesser(diagonal, a_limbs - 1);
    unsigned room = exact_blocks;
    TRANSOM_NO_UNROLL
    for (int i = greater(diagonal - b_limbs + 1, 0); i <= last; ++i) {
      TRANSOM_NO_UNROLL
      for (unsigned first = begin; first < end;) {
        unsigned const blocks = may_wrap ? end - first : lesser(end - first, room);
        multiply(i, diagonal - i, first, blocks);
        first += blocks;
        room -= blocks;
        bool const complete = i == last && first == end;
        if (complete && diagonal > lowest_wrapping) {
          shift();
        } else if (complete || (!may_wrap && room == 0)) {
          flush(diagonal);
          room = exact_blocks;
        }
      }
    }
  }
}

}  // namespace transom::kernels
