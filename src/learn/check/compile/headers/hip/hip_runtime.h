// HIP's kernel language in CUDA's. Host code is removed before it is compiled, so its API is not here.
#pragma once

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// clang-format off
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x  blockIdx.x
#define hipBlockIdx_y  blockIdx.y
#define hipBlockIdx_z  blockIdx.z
#define hipBlockDim_x  blockDim.x
#define hipBlockDim_y  blockDim.y
#define hipBlockDim_z  blockDim.z
#define hipGridDim_x   gridDim.x
#define hipGridDim_y   gridDim.y
#define hipGridDim_z   gridDim.z

#define __shfl(...)      transom_hip::shuffle<'i'>(__VA_ARGS__)
#define __shfl_up(...)   transom_hip::shuffle<'u'>(__VA_ARGS__)
#define __shfl_down(...) transom_hip::shuffle<'d'>(__VA_ARGS__)
#define __shfl_xor(...)  transom_hip::shuffle<'x'>(__VA_ARGS__)
#define __ballot(truth)  transom_hip::ballot(truth)
#define __any(truth)     (transom_hip::ballot(truth) != 0)
#define __all(truth)     (transom_hip::ballot(!(truth)) == 0)
// clang-format on

// What host code outside a function may name.
using hipError_t = int;
using hipStream_t = void*;
using hipEvent_t = void*;
struct hipLaunchParm {};

// An AMD GPU's wavefront has instructions of the checker's own, which no assembler sees.
#ifdef TRANSOM_WAVE_SIZE
#define warpSize TRANSOM_WAVE_SIZE
#define __AMDGCN_WAVEFRONT_SIZE TRANSOM_WAVE_SIZE
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(mask, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
#define __ballot_sync(mask, truth) __ballot(truth)
#define __any_sync(mask, truth) __any(truth)
#define __all_sync(mask, truth) __all(truth)
#define __activemask() __ballot(true)
#define TRANSOM_SHUFFLE(how) \
  asm volatile("shfl.wave." how ".b32 %0, %0, %1, %2;" : "+r"(word) : "r"(amount), "r"(control))
#else
#define TRANSOM_SHUFFLE(how)                               \
  asm volatile("shfl.sync." how ".b32 %0, %0, %1, %2, %3;" \
               : "+r"(word)                                \
               : "r"(amount), "r"(control), "r"(__activemask()))
#endif

namespace transom_hip {

template <char How, class T>
__device__ T shuffle(T value, int amount, int width = warpSize) {
  int const control = (warpSize - width) << 8 | (How == 'u' ? 0 : warpSize - 1);
  unsigned words[(sizeof value + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  for (unsigned& word : words) {
    if (How == 'i') TRANSOM_SHUFFLE("idx");
    if (How == 'u') TRANSOM_SHUFFLE("up");
    if (How == 'd') TRANSOM_SHUFFLE("down");
    if (How == 'x') TRANSOM_SHUFFLE("bfly");
  }
  memcpy(&value, words, sizeof value);
  return value;
}

__device__ inline unsigned long long ballot(bool truth) {
#ifdef TRANSOM_WAVE_SIZE
  unsigned long long lanes;
  asm volatile("vote.wave.ballot.b64 %0, %1;" : "=l"(lanes) : "r"(int{truth}));
  return lanes;
#else
  return __ballot_sync(__activemask(), truth);
#endif
}

}  // namespace transom_hip

__device__ inline unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
