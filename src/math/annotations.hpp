// Code in this folder is compiled twice: by the host compiler for the planner and the emulator, and at run
// time for the GPU, where no standard header exists.
#pragma once

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define TRANSOM_ON_GPU
#define TRANSOM_INLINE __device__ __forceinline__
#define TRANSOM_NO_INLINE __device__ __attribute__((noinline))
/// For a lambda that is too large to be inlined unasked.
#define TRANSOM_LAMBDA __attribute__((always_inline))
#if defined(__HIPCC_RTC__)
/// Given plain `unroll`, ROCm 5 may unroll in part before it knows the count, and then indexes registers in
/// memory.
#define TRANSOM_UNROLL _Pragma("clang loop unroll(full)")
#else
#define TRANSOM_UNROLL _Pragma("unroll")
#endif
#define TRANSOM_NO_UNROLL _Pragma("unroll 1")
/// A test of the plan, which is a constant for the GPU and a variable for the emulator.
#define TRANSOM_IF(condition) if constexpr (condition)
#else
#define TRANSOM_INLINE inline
#define TRANSOM_NO_INLINE
#define TRANSOM_LAMBDA
#define TRANSOM_UNROLL
#define TRANSOM_NO_UNROLL
#define TRANSOM_IF(condition) if (condition)
#endif

// For the rows of a table.
#define TRANSOM_ENUMERATOR(name, ...) name,
#define TRANSOM_PLUS_ONE(...) +1  // NOLINT(bugprone-macro-parentheses)
