// The textbook kernels are plain CUDA but for the few names here. On a GPU these are only pointers and
// arrays. The emulator has its own (ladders/emulated_dialect.hpp), which see every access.
#pragma once

#if defined(__CUDACC__) || defined(__HIP__)

/// An array in global memory, which no other argument overlaps.
template <class T>
using Global = T* __restrict__;

template <class T, int rows, int columns>
struct ArrayOf {
  using Type = T[rows][columns];
};

/// An array in shared memory. NVRTC 12.0 to 12.2 crash on an alias that names the array itself.
template <class T, int rows, int columns>
using Shared = typename ArrayOf<T, rows, columns>::Type;

#endif

/// A grid's y ends at 65,535, so one that is taller goes on in z.
__device__ inline long long block_y() { return static_cast<long long>(blockIdx.z) * gridDim.y + blockIdx.y; }
__device__ inline long long block_x() { return blockIdx.x; }

/// Four neighbours, aligned so that one instruction can read them.
template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Four {
  T at[4];
};

#if defined(__CUDACC__) || defined(__HIP__)

/// The compiler would join four reads of neighbours by itself. Written out, the source says what runs.
template <class T>
__device__ Four<T> read_four(T const* row, int first) {
  return *reinterpret_cast<Four<T> const*>(row + first);
}

#endif
