// A thread for each element of the output, and no shared memory. It serves batches of matrices that are
// smaller than any tile: a warp's few matrices stay in L1 while its lanes read them again and again.
#pragma once

#include "gpu/matmul/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

template <MatmulTypes const& types, class Arithmetic>
TRANSOM_INLINE void direct_matmul(MatmulArguments const& arguments) {
  unsigned number = block_index() * matmul_threads + thread_index(matmul_threads);
  if (number >= arguments.elements) return;
  unsigned const column = divmod(number, arguments.column_tiles);
  unsigned const row = divmod(number, arguments.row_tiles);
  char const* const a = matrix_at(arguments.a, arguments.batch, number) + row * arguments.a.row_stride;
  char const* const b = matrix_at(arguments.b, arguments.batch, number) + column * arguments.b.column_stride;

  Value sum{};
  for (Int64 term = 0; term < arguments.k; ++term) {
    Value const left =
        Arithmetic::from_a(load_global(a + term * arguments.a.column_stride, size_of(types.a)));
    Value const right = Arithmetic::from_b(load_global(b + term * arguments.b.row_stride, size_of(types.b)));
    sum = Arithmetic::multiply_add(left, right, sum);
  }
  store_global(matrix_at(arguments.out, arguments.batch, number) + row * arguments.out.row_stride +
                   column * arguments.out.column_stride,
               Arithmetic::finish(sum), size_of(types.out));
}

}  // namespace transom::kernels
