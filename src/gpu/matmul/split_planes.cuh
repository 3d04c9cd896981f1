// Splits a factor into planes of bytes, in the layout of the tensor cores.
//
// A thread gathers 16 terms of a row, which make one vector of each plane. Where K is not contiguous, that is
// also the transpose. It needs no shared memory: lanes side by side fill a sector on either side.
#pragma once

#include "gpu/matmul/planes.cuh"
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

template <Split const& split, class Scheme>
TRANSOM_INLINE void split_group(SplitArguments const& arguments, unsigned number) {
  // Neighbouring blocks, warps and lanes all follow the input's runs.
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
  Scheme::template pack<split>(arguments, words, [&](int plane, int i, Vector const& bytes) {
    store_global(block + plane * planes.plane_stride + swizzled(row % plane_side + i, vector), bytes, 16);
  });
}

template <Split const& split, class Scheme>
TRANSOM_INLINE void split_planes(SplitArguments const& arguments) {
  if (!Scheme::is_chosen(arguments.choice)) return;
  TRANSOM_NO_UNROLL
  for (unsigned number = block_index(); number < arguments.groups; number += arguments.blocks) {
    next_pass();
    split_group<split, Scheme>(arguments, number);
  }
}

}  // namespace transom::kernels
