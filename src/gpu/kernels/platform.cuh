// All that a kernel needs from the hardware, and the only header that speaks a vendor's language. On the host,
// the emulator defines the same names before it includes a kernel.
#pragma once

#include "gpu/kernels/chunk.cuh"

#if defined(__CUDACC_RTC__)

/// Arguments stay in the constant bank, even where their address is taken.
#define TRANSOM_KERNEL(threads, resident_blocks, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) transom_kernel(__grid_constant__ Arguments const arguments)

#define TRANSOM_SHARED(name, bytes) __shared__ __align__(16) char name##_memory[bytes]; char* const name = pin_shared(name##_memory)

namespace transom::kernels {

TRANSOM_INLINE unsigned thread_index(unsigned threads) {
  __builtin_assume(threadIdx.x < threads);
  return threadIdx.x;
}
TRANSOM_INLINE unsigned block_index() { return blockIdx.x; }
TRANSOM_INLINE void sync_block() { __syncthreads(); }

/// Left alone, the compiler works the address of shared memory out afresh for every conditional access.
TRANSOM_INLINE char* pin_shared(char* memory) {
  auto address = static_cast<unsigned>(__cvta_generic_to_shared(memory));
  asm volatile("" : "+r"(address));
  return static_cast<char*>(__cvta_shared_to_generic(address));
}

/// The low half of `high:low` shifted right.
TRANSOM_INLINE unsigned funnel_shift(unsigned low, unsigned high, unsigned bits) {
  return __funnelshift_r(low, high, bits);
}

/// One access of 1, 2, 4, 8 or 16 bytes, at an address that is a multiple of that.
TRANSOM_INLINE Chunk load(char const* from, int bytes) {
  if (bytes == 1) return {*reinterpret_cast<unsigned char const*>(from)};
  if (bytes == 2) return {*reinterpret_cast<unsigned short const*>(from)};
  if (bytes == 4) return {*reinterpret_cast<unsigned const*>(from)};
  if (bytes == 8) {
    uint2 const value = *reinterpret_cast<uint2 const*>(from);
    return {value.x, value.y};
  }
  uint4 const value = *reinterpret_cast<uint4 const*>(from);
  return {value.x, value.y, value.z, value.w};
}

TRANSOM_INLINE void store(char* to, Chunk const& value, int bytes) {
  unsigned const* const unit = value.unit;
  if (bytes == 1) *reinterpret_cast<unsigned char*>(to) = unit[0];
  if (bytes == 2) *reinterpret_cast<unsigned short*>(to) = unit[0];
  if (bytes == 4) *reinterpret_cast<unsigned*>(to) = unit[0];
  if (bytes == 8) *reinterpret_cast<uint2*>(to) = {unit[0], unit[1]};
  if (bytes == 16) *reinterpret_cast<uint4*>(to) = {unit[0], unit[1], unit[2], unit[3]};
}

#ifndef LD_HINT
#define LD_HINT ".nc"
#endif
#ifndef ST_HINT
#define ST_HINT ""
#endif
TRANSOM_INLINE Chunk load_global(char const* from, int bytes) {
  if (bytes != 16) return load(from, bytes);
  Chunk value;
  asm("ld.global" LD_HINT ".v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(value.unit[0]), "=r"(value.unit[1]), "=r"(value.unit[2]), "=r"(value.unit[3])
      : "l"(from));
  return value;
}

TRANSOM_INLINE void store_global(char* to, Chunk const& value, int bytes) {
  if (bytes != 16) return store(to, value, bytes);
  asm volatile("st.global" ST_HINT ".v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(value.unit[0]), "r"(value.unit[1]),
               "r"(value.unit[2]), "r"(value.unit[3]), "l"(to));
}

}  // namespace transom::kernels

#endif
