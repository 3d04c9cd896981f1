// The matmul ladder. `a` has m rows and k columns, `b` has k rows and n columns, and `out` is their product.
//
// Every rung does the same multiplications. They differ in how many words they read for each, and from where.
#pragma once

#include "dialect.cuh"

/// A thread for each result: two words from global memory for each multiplication.
template <class T>
__global__ void naive_matmul_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                    long long n, long long k) {
  long long const column = block_x() * blockDim.x + threadIdx.x;
  long long const row = block_y() * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  T sum{};
  for (long long term = 0; term < k; ++term) {
    T const left = a[row * k + term];      // A row of threads shares one word, but a whole sector comes.
    T const right = b[term * n + column];  // Coalesced.
    sum += left * right;
  }
  out[row * n + column] = sum;  // Coalesced.
}

/// A block of side x side brings a square tile of each factor into shared memory, where each word is used
/// `side` times. That divides the traffic to global memory by `side`.
template <class T, int side>
__global__ void tiled_matmul_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                    long long n, long long k) {
  alignas(16) __shared__ Shared<T, side, side> a_tile;
  __shared__ Shared<T, side, side> b_tile;
  int const x = threadIdx.x;
  int const y = threadIdx.y;
  long long const column = block_x() * side + x;
  long long const row = block_y() * side + y;

  T sum{};
  for (long long first = 0; first < k; first += side) {
    // A thread outside the result must not return: the others wait for it at the barriers. It brings zeros.
    T const left = row < m && first + x < k ? a[row * k + first + x] : T{};           // Coalesced.
    T const right = first + y < k && column < n ? b[(first + y) * n + column] : T{};  // Coalesced.
    a_tile[y][x] = left;                                                              // No conflict.
    b_tile[y][x] = right;                                                             // No conflict.
    __syncthreads();                                                                  // The tiles are whole.
#pragma unroll
    for (int term = 0; term < side; term += 4) {
      Four<T> const lefts = read_four(a_tile[y], term);  // No conflict: lanes that want one word share it.
#pragma unroll
      for (int step = 0; step < 4; ++step) sum += lefts.at[step] * b_tile[term + step][x];  // No conflict.
    }
    __syncthreads();  // Nobody still reads what is about to be overwritten.
  }
  if (row < m && column < n) out[row * n + column] = sum;  // Coalesced.
}

/// Now shared memory is the limit, so the same idea is used again. A block of 16 x 16 computes 64 x 64, and
/// each thread keeps 4 x 4 sums in registers: it reads 8 words for 16 multiplications, and not 32.
template <class T>
__global__ void register_tiled_matmul_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long m,
                                             long long n, long long k) {
  alignas(16) __shared__ Shared<T, 64, 16> a_tile;
  __shared__ Shared<T, 16, 64 + 16> b_tile;  // A warp writes 16 words in each of two rows: hence the padding.
  int const x = threadIdx.x;
  int const y = threadIdx.y;
  long long const column = block_x() * 64 + x;  // The thread's others are 16, 32 and 48 further on.
  long long const row = block_y() * 64 + y;

  T sums[4][4] = {};
  for (long long first = 0; first < k; first += 16) {
#pragma unroll
    for (int far = 0; far < 64; far += 16) {
      // Both are coalesced, and neither store conflicts.
      T const left = row + far < m && first + x < k ? a[(row + far) * k + first + x] : T{};
      T const right = first + y < k && column + far < n ? b[(first + y) * n + column + far] : T{};
      a_tile[y + far][x] = left;
      b_tile[y][x + far] = right;
    }
    __syncthreads();
#pragma unroll
    for (int term = 0; term < 16; term += 4) {
      Four<T> lefts[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) lefts[i] = read_four(a_tile[y + 16 * i], term);  // No conflict.
#pragma unroll
      for (int step = 0; step < 4; ++step) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          T const right = b_tile[term + step][x + 16 * j];  // No conflict.
#pragma unroll
          for (int i = 0; i < 4; ++i) sums[i][j] += lefts[i].at[step] * right;
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (row + 16 * i < m && column + 16 * j < n)
        out[(row + 16 * i) * n + column + 16 * j] = sums[i][j];  // Coalesced.
    }
  }
}
