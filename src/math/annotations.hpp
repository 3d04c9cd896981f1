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
/// A number of the plan, as a type, so that a function that takes it can test it with `TRANSOM_IF`. The
/// compiler inlines everything before it prunes, and its time goes by the size of that.
#define TRANSOM_CONSTANT(number) \
  ::transom::Constant<number> {}
/// Of one that a lambda has captured.
#define TRANSOM_VALUE(constant) \
  decltype(constant) {}
namespace transom {
template <int number>
struct Constant {
  __device__ constexpr operator int() const { return number; }
};
}  // namespace transom
#else
#define TRANSOM_INLINE inline
#define TRANSOM_NO_INLINE
#define TRANSOM_LAMBDA
#define TRANSOM_UNROLL
#define TRANSOM_NO_UNROLL
#define TRANSOM_IF(condition) if (condition)
#define TRANSOM_CONSTANT(number) (number)
#define TRANSOM_VALUE(constant) (constant)
#endif

// For the rows of a table.
#define TRANSOM_ENUMERATOR(name, ...) name,
#define TRANSOM_PLUS_ONE(...) +1  // NOLINT(bugprone-macro-parentheses)
