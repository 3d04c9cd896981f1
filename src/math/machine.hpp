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
#else
#define TRANSOM_HAS_FLOAT16 0
#define TRANSOM_HAS_NAN_MINIMUM 0
#define TRANSOM_HAS_BFLOAT16_ROUNDING 0
#define TRANSOM_HAS_BFLOAT16 0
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
TRANSOM_MATH(atan2)
TRANSOM_MATH(copysign)
TRANSOM_MATH(cos)
TRANSOM_MATH(exp)
TRANSOM_MATH(fabs)
TRANSOM_MATH(floor)
TRANSOM_MATH(fma)
TRANSOM_MATH(fmod)
TRANSOM_MATH(hypot)
TRANSOM_MATH(ldexp)
TRANSOM_MATH(log)
TRANSOM_MATH(logb)
TRANSOM_MATH(log1p)
TRANSOM_MATH(pow)
TRANSOM_MATH(sin)
TRANSOM_MATH(sinh)
TRANSOM_MATH(sqrt)
TRANSOM_MATH(tan)
TRANSOM_MATH(tanh)
#undef TRANSOM_MATH
#undef TRANSOM_LIBM

// A 16-bit float travels as its bits. Spelling out `.rn` also stops the assembler from fusing a product and
// a sum, which would round once where NumPy rounds twice.
#define TRANSOM_PTX_UNARY(name, instruction, Out, out, In, in) \
  TRANSOM_INLINE Out name(In a) {                              \
    Out result;                                                \
    asm(instruction " %0, %1;" : "=" out(result) : in(a));     \
    return result;                                             \
  }
#define TRANSOM_PTX_BINARY(name, instruction, T, kind)                     \
  TRANSOM_INLINE T name(T a, T b) {                                        \
    T result;                                                              \
    asm(instruction " %0, %1, %2;" : "=" kind(result) : kind(a), kind(b)); \
    return result;                                                         \
  }
#if TRANSOM_HAS_FLOAT16
TRANSOM_PTX_UNARY(widen_float16, "cvt.f32.f16", float, "f", unsigned short, "h")
TRANSOM_PTX_UNARY(round_to_float16, "cvt.rn.f16.f32", unsigned short, "h", float, "f")
TRANSOM_PTX_BINARY(add_float16, "add.rn.f16", unsigned short, "h")
TRANSOM_PTX_BINARY(subtract_float16, "sub.rn.f16", unsigned short, "h")
TRANSOM_PTX_BINARY(multiply_float16, "mul.rn.f16", unsigned short, "h")
#endif
#if TRANSOM_HAS_NAN_MINIMUM
TRANSOM_PTX_BINARY(minimum_or_nan, "min.NaN.f32", float, "f")
TRANSOM_PTX_BINARY(maximum_or_nan, "max.NaN.f32", float, "f")
#endif
#if TRANSOM_HAS_BFLOAT16_ROUNDING
TRANSOM_PTX_UNARY(round_to_bfloat16, "cvt.rn.bf16.f32", unsigned short, "h", float, "f")
#endif
#if TRANSOM_HAS_BFLOAT16
TRANSOM_PTX_BINARY(add_bfloat16, "add.rn.bf16", unsigned short, "h")
TRANSOM_PTX_BINARY(subtract_bfloat16, "sub.rn.bf16", unsigned short, "h")
TRANSOM_PTX_BINARY(multiply_bfloat16, "mul.rn.bf16", unsigned short, "h")
#endif
#undef TRANSOM_PTX_UNARY
#undef TRANSOM_PTX_BINARY

}  // namespace transom::math::machine
