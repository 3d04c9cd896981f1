// The fused ladder: out = (A + B.T) * (B.T - A), element by element. `a` and `out` have m rows and n columns,
// and `b` has n rows and m columns. No kernel here uses shared memory, so none has a bank conflict.
//
// Each kernel numbers its threads from 0, x fastest and threads before blocks, and finds its work from that
// number alone. So it is right under any launch of its rank that has enough threads. Taking x as the column
// and y as the row is not: a grid of ceil(n/16) x ceil(m/64) blocks of 64 x 16 has too few y.
#pragma once

#include "dialect.cuh"

/// A thread for each row of A, which is a column of B. A 1-D grid of 1-D blocks, with m threads or more.
template <class T>
__global__ void per_row_column_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                      long long n) {
  long long const row = block_x() * blockDim.x + threadIdx.x;
  if (row >= m) return;
  for (long long column = 0; column < n; ++column) {
    T const x = a[row * n + column];            // Not coalesced: neighbouring lanes are a row apart.
    T const y = b[column * m + row];            // Coalesced.
    out[row * n + column] = (x + y) * (y - x);  // Not coalesced.
  }
}

/// A thread for each column of A, which is a row of B. A 1-D grid of 2-D blocks, with n threads or more.
template <class T>
__global__ void per_column_row_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                      long long n) {
  long long const column = (block_x() * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (column >= n) return;
  for (long long row = 0; row < m; ++row) {
    T const x = a[row * n + column];            // Coalesced.
    T const y = b[column * m + row];            // Not coalesced: neighbouring lanes are a row apart.
    out[row * n + column] = (x + y) * (y - x);  // Coalesced.
  }
}

/// A thread for each element, so at last there are enough to fill a GPU. A 2-D grid of 2-D blocks, with m * n
/// threads or more.
template <class T>
__global__ void per_element_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                   long long n) {
  long long const block = block_y() * gridDim.x + block_x();
  long long const id = (block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (id >= m * n) return;
  long long const row = id / n;
  long long const column = id % n;
  T const x = a[id];                // Coalesced.
  T const y = b[column * m + row];  // Not coalesced.
  out[id] = (x + y) * (y - x);      // Coalesced.
}
