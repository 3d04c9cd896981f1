// The portable matmul: any dtype and any strides, on any GPU.
//
// A block stages its rows and columns for a few steps of K in shared memory, and each thread keeps a small
// tile of the output in registers. With 8 x 8 of them, it does 64 multiplications for 16 words that it reads.
// The next steps are loaded into registers meanwhile, so the arithmetic hides the wait for memory.
#pragma once

#include "gpu/matmul/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

/// One factor, as a block sees it. Its *lines* are the rows of `a` or the columns of `b`.
struct FactorLoader {
  int lines;
  int depth;
  bool along_k;
  int word;
  char const* next;  ///< The block's first line, at the first index of K that it has not loaded.
  Int64 line_stride;
  Int64 term_stride;
  int lines_inside;

  struct Position {
    int line;
    int term;
  };

  [[nodiscard]] TRANSOM_INLINE int passes() const { return divide_up(lines * depth, matmul_threads); }

  /// A thread's part and a constant, so that the compiler works out one address and steps from it.
  [[nodiscard]] TRANSOM_INLINE Position place(int pass) const {
    unsigned const inner = along_k ? depth : lines;
    auto const fast = static_cast<int>(thread_index(matmul_threads) % inner);
    auto const slow =
        static_cast<int>(thread_index(matmul_threads) / inner + pass * (matmul_threads / inner));
    return along_k ? Position{slow, fast} : Position{fast, slow};
  }

  /// Past the end of K it gives zeros, which add nothing.
  TRANSOM_INLINE void load_next(Value* words, int terms_inside) {
    TRANSOM_UNROLL
    for (int pass = 0; pass < passes(); ++pass) {
      Position const at = place(pass);
      words[pass] = load_global_if((at.line < lines_inside) & (at.term < terms_inside),
                                   next + at.line * line_stride + at.term * term_stride, word);
    }
    next += depth * term_stride;
  }

  template <class Convert>
  TRANSOM_INLINE void stage(Value const* words, char* shared, int pitch, int bytes,
                            Convert const& convert) const {
    TRANSOM_UNROLL
    for (int pass = 0; pass < passes(); ++pass) {
      Position const at = place(pass);
      if (lines * depth < matmul_threads && (at.line >= lines || at.term >= depth)) continue;
      store(shared + at.term * pitch + at.line * bytes, convert(words[pass]), bytes);
    }
  }
};

using ThreadSums = Value[max_thread_side][max_thread_side];

/// A thread's rows are neighbours, so that it reads them in vectors. Its columns are spread out, so that a
/// warp writes neighbouring ones.
template <MatmulTypes const& types, MatmulTile const& tile, class Arithmetic>
TRANSOM_INLINE void multiply_staged(char const* a, char const* b, int terms, ThreadSums& sums) {
  int const word = size_of(types.sum);
  int const vector = lesser(tile.thread_rows * word, 16);
  int const column_step = tile.columns / tile.thread_columns * word;
  TRANSOM_UNROLL
  for (int term = 0; term < tile.depth; ++term) {
    if (term % 4 == 0 && term >= terms) break;
    Value right[max_thread_side];
    TRANSOM_UNROLL
    for (int j = 0; j < tile.thread_columns; ++j) {
      right[j] = load(b + term * b_pitch(tile, word) + j * column_step, word);
    }
    Vector rows{};
    TRANSOM_UNROLL
    for (int i = 0; i < tile.thread_rows; ++i) {
      if (i * word % vector == 0) rows = load(a + term * a_pitch(tile, word) + i * word, vector);
      Value const left = extract_word(rows, i * word % vector, word);
      TRANSOM_UNROLL
      for (int j = 0; j < tile.thread_columns; ++j)
        sums[i][j] = Arithmetic::multiply_add(left, right[j], sums[i][j]);
    }
  }
}

template <MatmulTypes const& types, MatmulTile const& tile, class Arithmetic>
TRANSOM_INLINE void tiled_matmul(MatmulArguments const& arguments, char* shared) {
  unsigned number = block_index();
  Int64 const column = Int64{divmod(number, arguments.column_tiles)} * tile.columns;
  Int64 const row = Int64{divmod(number, arguments.row_tiles)} * tile.rows;
  unsigned const k_split = divmod(number, arguments.k_splits.count);
  Int64 const first = k_split * arguments.k_splits.terms;
  auto const rows = static_cast<int>(lesser<Int64>(arguments.m - row, tile.rows));
  auto const columns = static_cast<int>(lesser<Int64>(arguments.n - column, tile.columns));
  Stack const& a = arguments.a;
  Stack const& b = arguments.b;
  FactorLoader left{tile.rows,
                    tile.depth,
                    tile.a_along_k != 0,
                    size_of(types.a),
                    matrix_at(a, arguments.batch, number) + row * a.row_stride + first * a.column_stride,
                    a.row_stride,
                    a.column_stride,
                    rows};
  FactorLoader right{tile.columns,
                     tile.depth,
                     tile.b_along_k != 0,
                     size_of(types.b),
                     matrix_at(b, arguments.batch, number) + column * b.column_stride + first * b.row_stride,
                     b.column_stride,
                     b.row_stride,
                     columns};

  int const word = size_of(types.sum);
  int const across = tile.columns / tile.thread_columns;
  auto const my_column = static_cast<int>(thread_index(matmul_threads) % across);
  auto const my_row = static_cast<int>(thread_index(matmul_threads) / across * tile.thread_rows);
  char* const staged_b = shared + tile.depth * a_pitch(tile, word);
  Value a_words[max_matmul_loads];
  Value b_words[max_matmul_loads];
  auto const load_next = [&](Int64 remaining) {
    auto const terms = static_cast<int>(lesser<Int64>(remaining, tile.depth));
    left.load_next(a_words, terms);
    right.load_next(b_words, terms);
    return terms;
  };

  ThreadSums sums = {};
  Int64 remaining = lesser(arguments.k - first, arguments.k_splits.terms);
  for (int terms = load_next(remaining); remaining > 0;) {
    left.stage(a_words, shared, a_pitch(tile, word), word, [](Value x) { return Arithmetic::from_a(x); });
    right.stage(b_words, staged_b, b_pitch(tile, word), word, [](Value x) { return Arithmetic::from_b(x); });
    sync_block();
    int const staged = terms;
    remaining -= staged;
    if (remaining > 0) terms = load_next(remaining);
    multiply_staged<types, tile, Arithmetic>(shared + my_row * word, staged_b + my_column * word, staged,
                                             sums);
    sync_block();
  }

  Stack const& out = arguments.out;
  Int64 const column_stride = tile.out_in_runs != 0 ? size_of(types.out) : out.column_stride;
  char* start = matrix_at(out, arguments.batch, number) + k_split * arguments.k_splits.output_stride +
                (row + my_row) * out.row_stride + (column + my_column) * column_stride;
  TRANSOM_UNROLL
  for (int i = 0; i < tile.thread_rows; ++i, start += out.row_stride) {
    int const room = my_row + i < rows ? columns - my_column : 0;
    TRANSOM_UNROLL
    for (int j = 0; j < tile.thread_columns; ++j) {
      store_global_if(j * across < room, start + j * across * column_stride, Arithmetic::finish(sums[i][j]),
                      size_of(types.out));
    }
  }
}

}  // namespace transom::kernels
