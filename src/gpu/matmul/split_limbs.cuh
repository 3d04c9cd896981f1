// Splits a factor into planes of bytes, in the layout of the tensor cores, and notes which planes matter.
//
// A thread gathers 16 terms of a row, which make one vector of each plane. Where K is not contiguous, that is
// also the transpose. It needs no shared memory: lanes side by side fill a sector on either side.
#pragma once

#include "gpu/matmul/limbs.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

inline constexpr int vector_terms = 16;
using RowWords = Value[vector_terms];

/// Outside the matrix it gives zeros. A vector is wholly inside or outside.
template <Split const& split>
TRANSOM_INLINE void load_rows(SplitArguments const& arguments, unsigned matrix, Int64 row, Int64 term,
                              RowWords* words) {
  Stack const& in = arguments.in;
  char const* const corner =
      matrix_at(in, arguments.batch, matrix) + row * in.row_stride + term * in.column_stride;
  int const rows = split_thread_rows(split.word);
  auto const rows_inside = static_cast<int>(lesser<Int64>(arguments.rows - row, rows));
  auto const terms_inside = static_cast<int>(lesser<Int64>(arguments.terms - term, vector_terms));
  int const row_step = split.along_k != 0 ? 1 : split.vector;
  int const term_step = split.along_k != 0 ? split.vector : 1;
  TRANSOM_UNROLL
  for (int i = 0; i < rows; i += row_step) {
    TRANSOM_UNROLL
    for (int j = 0; j < vector_terms; j += term_step) {
      Vector const loaded =
          load_global_if((i < rows_inside) & (j < terms_inside),
                         corner + i * in.row_stride + j * in.column_stride, split.vector * split.word);
      TRANSOM_UNROLL
      for (int at = 0; at < split.vector; ++at) {
        words[i + at % row_step][j + at % term_step] = extract_word(loaded, at * split.word, split.word);
      }
    }
  }
}

/// What one unit of a plane, which is four limbs, adds to the summary. `below` has the limbs under them.
TRANSOM_INLINE unsigned summarize(int limb, int limbs, unsigned unit, unsigned below) {
  constexpr unsigned top_bits = 0x80808080;
  unsigned const signs_below = ((below & top_bits) >> 7) * 0xFF;
  return (unit != 0 ? 1U << limb : 0) | (unit != signs_below ? 1U << (significant_bits + limb) : 0) |
         (limb == limbs - 1 && (unit & top_bits) != 0 ? top_bit_is_set : 0);
}

template <Split const& split>
TRANSOM_INLINE void split_limbs(SplitArguments const& arguments) {
  // Neighbouring blocks, warps and lanes all follow the input's runs.
  unsigned number = block_index();
  bool const along_k = split.along_k != 0;
  unsigned const fast = divmod(number, along_k ? arguments.term_blocks : arguments.row_groups);
  unsigned const slow = divmod(number, along_k ? arguments.row_groups : arguments.term_blocks);
  unsigned const term_block = along_k ? fast : slow;
  unsigned const thread = thread_index(matmul_threads);
  unsigned const vector = along_k ? thread % 8 : thread / 8 % 4 + thread / 128 * 4;
  unsigned const place = along_k ? thread / 8 : thread % 8 + thread / 32 % 4 * 8;
  int const rows = split_thread_rows(split.word);
  Int64 const row = (Int64{along_k ? slow : fast} * 32 + place) * rows;

  RowWords words[4];
  load_rows<split>(arguments, number, row, Int64{term_block} * plane_side + vector * vector_terms, words);

  Planes const& planes = arguments.planes;
  char* const block = matrix_at(planes.stack, arguments.batch, number) +
                      row / plane_side * planes.stack.row_stride + term_block * planes.stack.column_stride;
  unsigned summary = 0;
  TRANSOM_UNROLL
  for (int i = 0; i < rows; ++i) {
    Vector below{};
    TRANSOM_UNROLL
    for (int limb = 0; limb < split.word; ++limb) {
      Vector limbs{};
      TRANSOM_UNROLL
      for (int j = 0; j < vector_terms; ++j) insert_word(limbs, j, extract_word(words[i][j], limb, 1), 1);
      store_global(block + limb * planes.plane_stride + swizzled(row % plane_side + i, vector), limbs, 16);
      TRANSOM_UNROLL
      for (int at = 0; at < 4; ++at) summary |= summarize(limb, split.word, limbs.unit[at], below.unit[at]);
      below = limbs;
    }
  }

  if (split.word == 1) return;
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < 32; bit *= 2) summary |= shuffle_xor(summary, bit);
  if (thread % 32 == 0) set_bits(planes.summary, summary);
}

}  // namespace transom::kernels
