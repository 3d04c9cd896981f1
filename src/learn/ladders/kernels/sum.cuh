// The sum ladder: adds n elements to `*total`, which starts at 0.
//
// Blocks cannot wait for one another, so they meet in an atomic addition. Those to one address take turns, so
// each rung makes fewer or feeds them faster. The elements are integers, whose sum does not depend on the
// order.
#pragma once

#include "dialect.cuh"

/// A thread for each element.
template <class T>
__global__ void atomic_sum_kernel(Global<T> total, Global<T const> in, long long n) {
  long long const i = block_x() * blockDim.x + threadIdx.x;
  if (i < n) {
    T const value = in[i];    // Coalesced.
    atomicAdd(total, value);  // Every thread of the grid wants the same word.
  }
}

/// Adds up what the threads of a block pass, by halves. All of them call it.
template <int threads, class T>
__device__ void add_block_sum(Global<T> total, T sum) {
  __shared__ Shared<T, 1, threads> sums;
  int const x = threadIdx.x;
  sums[0][x] = sum;  // No conflict.
  for (int half = threads / 2; half > 0; half /= 2) {
    // The last few turns are within one warp, and need the barrier too: lanes need not run in lockstep.
    __syncthreads();
    if (x < half) {
      sum += sums[0][x + half];  // No conflict, since the busy threads are neighbours.
      sums[0][x] = sum;          // No conflict.
    }
  }
  if (x == 0) atomicAdd(total, sum);  // One for each block.
}

/// First in registers, then in shared memory, and only then in global memory.
template <class T, int threads>
__global__ void block_sum_kernel(Global<T> total, Global<T const> in, long long n) {
  long long const all = static_cast<long long>(gridDim.x) * threads;
  T sum{};
#pragma unroll 1
  for (long long i = block_x() * threads + threadIdx.x; i < n; i += all) sum += in[i];  // Coalesced.
  add_block_sum<threads>(total, sum);
}

/// The same, with several loads in flight for each thread.
template <class T, int threads, int together>
__global__ void unrolled_sum_kernel(Global<T> total, Global<T const> in, long long n) {
  long long const all = static_cast<long long>(gridDim.x) * threads;
  long long i = block_x() * threads + threadIdx.x;
  T sum{};
#pragma unroll 1
  for (; i + (together - 1) * all < n; i += together * all) {
    T values[together];
#pragma unroll
    for (int step = 0; step < together; ++step) values[step] = in[i + step * all];  // Coalesced.
#pragma unroll
    for (T const value : values) sum += value;
  }
  for (; i < n; i += all) sum += in[i];  // The rest; coalesced.
  add_block_sum<threads>(total, sum);
}
