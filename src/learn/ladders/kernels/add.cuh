// The add ladder: out[i] = a[i] + b[i], for n elements. No kernel here uses shared memory.
//
// All four get the same small launch, one block of 8 warps for each multiprocessor, so that each shows one
// idea and none is rescued by other warps. A thread steps by the size of the grid, so any launch is right.
#pragma once

#include "dialect.cuh"

/// Lanes are 32 elements apart, and it takes 32 sweeps to fill the gaps.
template <class T>
__global__ void strided_add_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long n) {
  long long const id = block_x() * blockDim.x + threadIdx.x;
  long long const threads = static_cast<long long>(gridDim.x) * blockDim.x;
  for (int sweep = 0; sweep < 32; ++sweep) {
#pragma unroll 1
    for (long long i = id * 32 + sweep; i < n; i += threads * 32) {
      out[i] = a[i] + b[i];  // None is coalesced: a sector comes for each lane, which uses an eighth of it.
    }
  }
}

/// Even lanes go up through their elements, and odd lanes go down. A warp issues one instruction at a time,
/// so it runs each loop with half its lanes idle. (Two branches that did the same would be joined by the
/// compiler.)
template <class T>
__global__ void divergent_add_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long n) {
  long long const id = block_x() * blockDim.x + threadIdx.x;
  long long const threads = static_cast<long long>(gridDim.x) * blockDim.x;
  // In both loops the accesses are half coalesced: 16 lanes take the 4 sectors that 32 could share.
  if (id % 2 == 0) {
#pragma unroll 1
    for (long long i = id; i < n; i += threads) out[i] = a[i] + b[i];
  } else {
#pragma unroll 1
    for (long long i = id + n / threads * threads; i >= 0; i -= threads) {
      if (i < n) out[i] = a[i] + b[i];
    }
  }
}

/// No fault is left but the wait: a thread has one element in flight, and does nothing until it comes.
template <class T>
__global__ void rolled_add_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long n) {
  long long const id = block_x() * blockDim.x + threadIdx.x;
  long long const threads = static_cast<long long>(gridDim.x) * blockDim.x;
#pragma unroll 1
  for (long long i = id; i < n; i += threads) out[i] = a[i] + b[i];  // All three are coalesced.
}

/// A load does not stop a thread; only using its value does. So a thread issues many, and waits once for all.
template <class T, int together>
__global__ void unrolled_add_kernel(Global<T> out, Global<T const> a, Global<T const> b, long long n) {
  long long const threads = static_cast<long long>(gridDim.x) * blockDim.x;
  long long i = block_x() * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (; i + (together - 1) * threads < n; i += together * threads) {
    T x[together];
    T y[together];
#pragma unroll
    for (int step = 0; step < together; ++step) {
      x[step] = a[i + step * threads];  // Coalesced.
      y[step] = b[i + step * threads];  // Coalesced.
    }
#pragma unroll
    for (int step = 0; step < together; ++step) out[i + step * threads] = x[step] + y[step];  // Coalesced.
  }
  for (; i < n; i += threads) out[i] = a[i] + b[i];  // The rest; coalesced.
}
