// What the kernels of a matmul are told. As with a tile, each has a *shape* that is compiled in, and
// arguments.
#pragma once

#include "math/arithmetic.hpp"
#include "math/value.hpp"

namespace transom::kernels {

using namespace math;

using Int64 = long long;

/// The host loops over any further axes of a batch.
inline constexpr int batch_digits = 3;

struct Batch {
  FastDivmod extents[batch_digits];
};

/// Strides are in bytes.
struct Stack {
  char* data;
  Int64 row_stride;
  Int64 column_stride;
  Int64 batch_strides[batch_digits];
};

/// Where matrix `number` of the batch begins.
TRANSOM_INLINE char* matrix_at(Stack const& stack, Batch const& batch, unsigned number) {
  char* data = stack.data;
  if (number == 0) return data;  // Most matmuls have no batch.
  TRANSOM_UNROLL
  for (int at = 0; at < batch_digits; ++at) {
    data += divmod(number, batch.extents[at]) * stack.batch_strides[at];
  }
  return data;
}

/// Split-K. A small output has too few tiles for a GPU, so K is cut into parts. They write partial results
/// one after another, for a reduction to add.
struct SplitK {
  FastDivmod count;
  Int64 terms;  ///< In each but the last.
  Int64 output_stride;
};

/// The portable kernels convert both factors to `sum`, and that at last to `out`.
struct MatmulTypes {
  Type a;
  Type b;
  Type sum;
  Type out;
};

/// A block's share of the output, and how much of K it stages at a time. The direct kernel has no tile.
struct MatmulTile {
  int rows;
  int columns;
  int depth;
  int thread_rows;  ///< This and the next are one thread's share.
  int thread_columns;
  int a_along_k = 0;  ///< Whether neighbouring threads load along K, rather than from neighbouring rows.
  int b_along_k = 0;
  int out_in_runs = 0;  ///< Whether the words of a row of the output follow one another.
};

inline constexpr int matmul_threads = 256;
inline constexpr int max_thread_side = 8;
inline constexpr int max_matmul_loads = 32;

struct MatmulArguments {
  Stack out;
  Stack a;
  Stack b;
  Batch batch;
  Int64 m;
  Int64 n;
  Int64 k;
  SplitK k_splits;
  FastDivmod column_tiles;  ///< For the direct kernel these two are `n` and `m`.
  FastDivmod row_tiles;
  unsigned elements;  ///< Of the whole output.
};

/// The staged tile of a factor has a row of words for each index of K. Threads read `a` in vectors, so its
/// rows are padded by one vector; `b` is read by words, and one word is enough to spread a column over the
/// banks.
TRANSOM_INLINE constexpr int a_pitch(MatmulTile const& tile, int word) { return tile.rows * word + 16; }
TRANSOM_INLINE constexpr int b_pitch(MatmulTile const& tile, int word) { return (tile.columns + 1) * word; }
TRANSOM_INLINE constexpr int shared_bytes(MatmulTile const& tile, int word) {
  return tile.depth * (a_pitch(tile, word) + b_pitch(tile, word));
}

}  // namespace transom::kernels
