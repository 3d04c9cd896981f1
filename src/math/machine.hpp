// What arithmetic takes from the machine: the math library under one set of names, and the few instructions
// that C++ cannot spell. No other header in this folder speaks a vendor's language.
#pragma once

#include "math/annotations.hpp"

// The first NVIDIA generation with each group of instructions. Without them, portable code does the same.
#if defined(__CUDA_ARCH__)
#define TRANSOM_HAS_FLOAT16 (__CUDA_ARCH__ >= 530)
#define TRANSOM_HAS_NAN_MINIMUM (__CUDA_ARCH__ >= 800)
#define TRANSOM_HAS_BFLOAT16_ROUNDING (__CUDA_ARCH__ >= 800)
#define TRANSOM_HAS_BFLOAT16 (__CUDA_ARCH__ >= 900)
// sm_89 has them too, but compilers before 12.1 do not know that.
#define TRANSOM_HAS_FLOAT8 \
  (__CUDA_ARCH__ >= (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201 ? 890 : 900))
#else
#define TRANSOM_HAS_FLOAT16 0
#define TRANSOM_HAS_NAN_MINIMUM 0
#define TRANSOM_HAS_BFLOAT16_ROUNDING 0
#define TRANSOM_HAS_BFLOAT16 0
#define TRANSOM_HAS_FLOAT8 0
#endif

namespace transom::math::machine {

#if defined(TRANSOM_ON_GPU)
#define TRANSOM_LIBM(name) ::name
TRANSOM_INLINE unsigned bits_of(float x) { return __float_as_uint(x); }
TRANSOM_INLINE unsigned long long bits_of(double x) { return __double_as_longlong(x); }
TRANSOM_INLINE float float_from(unsigned bits) { return __uint_as_float(bits); }
TRANSOM_INLINE double double_from(unsigned long long bits) { return __longlong_as_double(bits); }
#else
#define TRANSOM_LIBM(name) __builtin_##name
TRANSOM_INLINE unsigned bits_of(float x) { return __builtin_bit_cast(unsigned, x); }
TRANSOM_INLINE unsigned long long bits_of(double x) { return __builtin_bit_cast(unsigned long long, x); }
TRANSOM_INLINE float float_from(unsigned bits) { return __builtin_bit_cast(float, bits); }
TRANSOM_INLINE double double_from(unsigned long long bits) { return __builtin_bit_cast(double, bits); }
#endif

#define TRANSOM_MATH(name)                      \
  template <class T, class... More>             \
  TRANSOM_INLINE T name(T x, More... more) {    \
    if constexpr (sizeof(T) == sizeof(float)) { \
      return TRANSOM_LIBM(name##f)(x, more...); \
    } else {                                    \
      return TRANSOM_LIBM(name)(x, more...);    \
    }                                           \
  }
TRANSOM_MATH(acos)
TRANSOM_MATH(acosh)
TRANSOM_MATH(asin)
TRANSOM_MATH(asinh)
TRANSOM_MATH(atan)
TRANSOM_MATH(atan2)
TRANSOM_MATH(atanh)
TRANSOM_MATH(cbrt)
TRANSOM_MATH(ceil)
TRANSOM_MATH(copysign)
TRANSOM_MATH(cos)
TRANSOM_MATH(cosh)
TRANSOM_MATH(erf)
TRANSOM_MATH(exp)
TRANSOM_MATH(exp2)
TRANSOM_MATH(expm1)
TRANSOM_MATH(fabs)
TRANSOM_MATH(floor)
TRANSOM_MATH(fma)
TRANSOM_MATH(fmax)
TRANSOM_MATH(fmin)
TRANSOM_MATH(fmod)
TRANSOM_MATH(hypot)
TRANSOM_MATH(ldexp)
TRANSOM_MATH(log)
TRANSOM_MATH(log10)
TRANSOM_MATH(log1p)
TRANSOM_MATH(log2)
TRANSOM_MATH(logb)
TRANSOM_MATH(pow)
TRANSOM_MATH(rint)
TRANSOM_MATH(sin)
TRANSOM_MATH(sinh)
TRANSOM_MATH(sqrt)
TRANSOM_MATH(tan)
TRANSOM_MATH(tanh)
TRANSOM_MATH(trunc)
#if defined(TRANSOM_ON_GPU)
TRANSOM_MATH(rsqrt)
#else
template <class T>
TRANSOM_INLINE T rsqrt(T x) {
  return 1 / sqrt(x);
}
#endif
#undef TRANSOM_MATH
#undef TRANSOM_LIBM

// A 16-bit float travels as its bits. Spelling out `.rn` also stops the assembler from fusing a product and
// a sum, which would round once where NumPy rounds twice.
#define TRANSOM_PTX_UNARY(name, instruction, Out, out, In, in) \
  TRANSOM_INLINE Out name(In a) {                              \
    Out result;                                                \
    asm(instruction ";" : "=" out(result) : in(a));            \
    return result;                                             \
  }
#define TRANSOM_PTX_BINARY(name, instruction, T, kind)                     \
  TRANSOM_INLINE T name(T a, T b) {                                        \
    T result;                                                              \
    asm(instruction " %0, %1, %2;" : "=" kind(result) : kind(a), kind(b)); \
    return result;                                                         \
  }
#define TRANSOM_PTX_PAIR(name, instruction, Out, out)                        \
  TRANSOM_INLINE Out name(float high, float low) {                           \
    Out result;                                                              \
    asm(instruction " %0, %1, %2;" : "=" out(result) : "f"(high), "f"(low)); \
    return result;                                                           \
  }
#if TRANSOM_HAS_FLOAT16
TRANSOM_PTX_UNARY(widen_float16, "cvt.f32.f16 %0, %1", float, "f", unsigned short, "h")
TRANSOM_PTX_UNARY(round_to_float16, "cvt.rn.f16.f32 %0, %1", unsigned short, "h", float, "f")
TRANSOM_PTX_BINARY(add_float16, "add.rn.f16", unsigned short, "h")
TRANSOM_PTX_BINARY(subtract_float16, "sub.rn.f16", unsigned short, "h")
TRANSOM_PTX_BINARY(multiply_float16, "mul.rn.f16", unsigned short, "h")
#endif
#if TRANSOM_HAS_NAN_MINIMUM
TRANSOM_PTX_BINARY(minimum_or_nan, "min.NaN.f32", float, "f")
TRANSOM_PTX_BINARY(maximum_or_nan, "max.NaN.f32", float, "f")
#endif
#if TRANSOM_HAS_BFLOAT16_ROUNDING
TRANSOM_PTX_UNARY(round_to_bfloat16, "cvt.rn.bf16.f32 %0, %1", unsigned short, "h", float, "f")
TRANSOM_PTX_PAIR(round_to_bfloat16_pair, "cvt.rn.bf16x2.f32", unsigned, "r")
TRANSOM_PTX_PAIR(round_to_float16_pair, "cvt.rn.f16x2.f32", unsigned, "r")
#endif
#if TRANSOM_HAS_BFLOAT16
TRANSOM_PTX_BINARY(add_bfloat16, "add.rn.bf16", unsigned short, "h")
TRANSOM_PTX_BINARY(subtract_bfloat16, "sub.rn.bf16", unsigned short, "h")
TRANSOM_PTX_BINARY(multiply_bfloat16, "mul.rn.bf16", unsigned short, "h")
#endif
#if TRANSOM_HAS_FLOAT8
TRANSOM_PTX_UNARY(widen_e4m3_pair, "cvt.rn.f16x2.e4m3x2 %0, %1", unsigned, "r", unsigned short, "h")
// What would overflow gives the largest finite value.
TRANSOM_PTX_PAIR(saturate_to_e4m3, "cvt.rn.satfinite.e4m3x2.f32", unsigned short, "h")
TRANSOM_PTX_PAIR(saturate_to_e5m2, "cvt.rn.satfinite.e5m2x2.f32", unsigned short, "h")
#endif
#undef TRANSOM_PTX_UNARY
#undef TRANSOM_PTX_BINARY
#undef TRANSOM_PTX_PAIR

/// Spelled so, it costs nothing after two conversions.
TRANSOM_INLINE unsigned join_halves(unsigned short low, unsigned short high) {
#if defined(__CUDA_ARCH__)
  unsigned both;
  asm("mov.b32 %0, {%1, %2};" : "=r"(both) : "h"(low), "h"(high));
  return both;
#else
  return low | unsigned{high} << 16;
#endif
}

}  // namespace transom::math::machine
