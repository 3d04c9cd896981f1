// Real arithmetic. A 16-bit float is computed as a `float` and rounded. For + - * / and sqrt that equals
// rounding the exact result, since 24 bits are at least twice its precision and two more.
#pragma once

#include "math/value.hpp"

namespace transom::math::scalar {

inline constexpr double ln_2 = 0.6931471805599453;
inline constexpr double log2_e = 1.4426950408889634;
inline constexpr double log10_e = 0.4342944819032518;
inline constexpr double half_pi = 1.5707963267948966;

template <Float T>
TRANSOM_INLINE T infinity() {
  return machine::float_from(0x7f800000);
}

template <Float T>
TRANSOM_INLINE T not_a_number() {
  return machine::float_from(0x7fc00000);
}

template <Float T>
TRANSOM_INLINE bool is_nan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}

template <Float T>
TRANSOM_INLINE bool is_infinite(T a) {
  return machine::fabs(a) == infinity<T>();
}

// clang-format off
template <Float T> TRANSOM_INLINE T negative(T a) { return -a; }
template <Float T> TRANSOM_INLINE T abs(T a) { return machine::fabs(a); }
template <Float T> TRANSOM_INLINE T sqrt(T a) { return machine::sqrt(a); }
template <Float T> TRANSOM_INLINE T exp(T a) { return machine::exp(a); }
template <Float T> TRANSOM_INLINE T log(T a) { return machine::log(a); }
template <Float T> TRANSOM_INLINE T tanh(T a) { return machine::tanh(a); }
template <Float T> TRANSOM_INLINE T exp2(T a) { return machine::exp2(a); }
template <Float T> TRANSOM_INLINE T expm1(T a) { return machine::expm1(a); }
template <Float T> TRANSOM_INLINE T log2(T a) { return machine::log2(a); }
template <Float T> TRANSOM_INLINE T log10(T a) { return machine::log10(a); }
template <Float T> TRANSOM_INLINE T log1p(T a) { return machine::log1p(a); }
template <Float T> TRANSOM_INLINE T sin(T a) { return machine::sin(a); }
template <Float T> TRANSOM_INLINE T cos(T a) { return machine::cos(a); }
template <Float T> TRANSOM_INLINE T tan(T a) { return machine::tan(a); }
template <Float T> TRANSOM_INLINE T arcsin(T a) { return machine::asin(a); }
template <Float T> TRANSOM_INLINE T arccos(T a) { return machine::acos(a); }
template <Float T> TRANSOM_INLINE T arctan(T a) { return machine::atan(a); }
template <Float T> TRANSOM_INLINE T sinh(T a) { return machine::sinh(a); }
template <Float T> TRANSOM_INLINE T cosh(T a) { return machine::cosh(a); }
template <Float T> TRANSOM_INLINE T arcsinh(T a) { return machine::asinh(a); }
template <Float T> TRANSOM_INLINE T arccosh(T a) { return machine::acosh(a); }
template <Float T> TRANSOM_INLINE T arctanh(T a) { return machine::atanh(a); }
template <Float T> TRANSOM_INLINE T cbrt(T a) { return machine::cbrt(a); }
template <Float T> TRANSOM_INLINE T erf(T a) { return machine::erf(a); }
template <Float T> TRANSOM_INLINE T rsqrt(T a) { return machine::rsqrt(a); }
template <Float T> TRANSOM_INLINE T floor(T a) { return machine::floor(a); }
template <Float T> TRANSOM_INLINE T ceil(T a) { return machine::ceil(a); }
template <Float T> TRANSOM_INLINE T trunc(T a) { return machine::trunc(a); }
template <Float T> TRANSOM_INLINE T rint(T a) { return machine::rint(a); }
template <Float T> TRANSOM_INLINE T reciprocal(T a) { return 1 / a; }
template <Float T> TRANSOM_INLINE T add(T a, T b) { return a + b; }
template <Float T> TRANSOM_INLINE T subtract(T a, T b) { return a - b; }
template <Float T> TRANSOM_INLINE T multiply(T a, T b) { return a * b; }
template <Float T> TRANSOM_INLINE T divide(T a, T b) { return a / b; }
template <Float T> TRANSOM_INLINE T power(T a, T b) { return machine::pow(a, b); }
template <Float T> TRANSOM_INLINE T fmod(T a, T b) { return machine::fmod(a, b); }
template <Float T> TRANSOM_INLINE T arctan2(T a, T b) { return machine::atan2(a, b); }
template <Float T> TRANSOM_INLINE T copysign(T a, T b) { return machine::copysign(a, b); }
// clang-format on

template <Float T>
TRANSOM_INLINE bool signbit(T a) {
  return machine::bits_of(a) >> (8 * sizeof a - 1) != 0;
}

template <Float T>
TRANSOM_INLINE T sign(T a) {
  return a > 0 ? 1 : a < 0 ? -1 : abs(a);
}

template <Float T>
TRANSOM_INLINE T hypot(T a, T b) {
  if (is_infinite(a) || is_infinite(b))
    return infinity<T>();  // The C library would let a signalling NaN win.
  // One side may be too small to count. CUDA's `hypot` can be off by a unit, and so overflow at the largest.
  if (abs(b) < abs(a) * T{0x1p-27}) return abs(a);
  if (abs(a) < abs(b) * T{0x1p-27}) return abs(b);
  return machine::hypot(a, b);
}

template <Float T>
TRANSOM_INLINE T logaddexp(T a, T b) {
  if (a == b) return a + static_cast<T>(ln_2);  // Infinities have no difference.
  return (a < b ? b : a) + log1p(exp(-abs(a - b)));
}

/// The bits of the float that comes after `a` on the way to `b`, given the bits of both.
template <class Word, Float T>
TRANSOM_INLINE Word bits_after(T a, T b, Word a_bits, Word b_bits) {
  if (is_nan(a)) return a_bits;
  if (is_nan(b) || a == b) return b_bits;
  constexpr int sign_place = 8 * sizeof(Word) - 1;
  if (a == 0) return static_cast<Word>(b_bits >> sign_place << sign_place | 1);
  return static_cast<Word>((a < b) == (a > 0) ? a_bits + 1 : a_bits - 1);
}

template <Float T>
TRANSOM_INLINE T nextafter(T a, T b) {
  return unpack<type_of<T>>(pack(bits_after(a, b, machine::bits_of(a), machine::bits_of(b))));
}

/// Has the divisor's sign.
template <Float T>
TRANSOM_INLINE T remainder(T a, T b) {
  T const rest = machine::fmod(a, b);
  if (rest == 0) return machine::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// The quotient that goes with `remainder`. `floor(a / b)` would not do: 1 / 0.1 rounds up to 10.
template <Float T>
TRANSOM_INLINE T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  T const rest = machine::fmod(a, b);
  T quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return machine::copysign(T{0}, a / b);
  // It is a whole number but for rounding.
  T const below = machine::floor(quotient);
  return quotient - below > T{0.5} ? below + 1 : below;
}

TRANSOM_INLINE float widen(BFloat16 a) { return machine::float_from(unsigned{a.bits} << 16); }

TRANSOM_INLINE float widen(Float16 a) {
#if TRANSOM_HAS_FLOAT16
  return machine::widen_float16(a.bits);
#else
  unsigned const sign = (a.bits & 0x8000U) << 16;
  unsigned const magnitude = a.bits & 0x7fffU;
  if (magnitude < 0x400) return machine::float_from(sign | machine::bits_of(magnitude * 0x1p-24F));
  unsigned const added_bias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  return machine::float_from(sign | ((magnitude << 13) + (added_bias << 23)));
#endif
}

/// To nearest, and a tie to even. A carry out of a float's fraction lands in its exponent, as it should.
TRANSOM_INLINE unsigned round_off(unsigned value, int bits) {
  return (value + (1U << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

TRANSOM_INLINE BFloat16 to_bfloat16(float a) {
#if TRANSOM_HAS_BFLOAT16_ROUNDING
  return {machine::round_to_bfloat16(a)};
#else
  return {static_cast<unsigned short>(is_nan(a) ? 0x7fc0 : round_off(machine::bits_of(a), 16))};
#endif
}

TRANSOM_INLINE Float16 to_float16(float a) {
#if TRANSOM_HAS_FLOAT16
  return {machine::round_to_float16(a)};
#else
  float const size = abs(a);
  unsigned magnitude = is_nan(a) ? 0x7e00 : 0x7c00;
  if (size < 0x1p-14F) {
    // Floats just above 0.5 are as far apart as subnormal halves, so the addition does the rounding.
    magnitude = machine::bits_of(size + 0.5F) - machine::bits_of(0.5F);
  } else if (size < 0x1p16F) {
    magnitude = round_off(machine::bits_of(size) - ((127 - 15) << 23), 13);
  }
  return {static_cast<unsigned short>((machine::bits_of(a) >> 16 & 0x8000) | magnitude)};
#endif
}

template <Half T>
TRANSOM_INLINE T narrow(float a) {
  if constexpr (type_of<T> == Type::float16) {
    return to_float16(a);
  } else {
    return to_bfloat16(a);
  }
}

// clang-format off
template <Half T> TRANSOM_INLINE T negative(T a) { return {static_cast<unsigned short>(a.bits ^ 0x8000)}; }
template <Half T> TRANSOM_INLINE T abs(T a) { return {static_cast<unsigned short>(a.bits & 0x7fff)}; }
template <Half T> TRANSOM_INLINE bool signbit(T a) { return a.bits >= 0x8000; }
template <Half T> TRANSOM_INLINE T copysign(T a, T b) { return signbit(b) ? negative(abs(a)) : abs(a); }
template <Half T> TRANSOM_INLINE T nextafter(T a, T b) { return {bits_after(widen(a), widen(b), a.bits, b.bits)}; }
template <Half T> TRANSOM_INLINE T add(T a, T b) { return narrow<T>(widen(a) + widen(b)); }
template <Half T> TRANSOM_INLINE T subtract(T a, T b) { return narrow<T>(widen(a) - widen(b)); }
template <Half T> TRANSOM_INLINE T multiply(T a, T b) { return narrow<T>(widen(a) * widen(b)); }
// clang-format on

// One instruction in place of four, of which the conversions run at a fraction of the usual rate.
#if TRANSOM_HAS_FLOAT16
TRANSOM_INLINE Float16 add(Float16 a, Float16 b) { return {machine::add_float16(a.bits, b.bits)}; }
TRANSOM_INLINE Float16 subtract(Float16 a, Float16 b) { return {machine::subtract_float16(a.bits, b.bits)}; }
TRANSOM_INLINE Float16 multiply(Float16 a, Float16 b) { return {machine::multiply_float16(a.bits, b.bits)}; }
#endif
#if TRANSOM_HAS_BFLOAT16
TRANSOM_INLINE BFloat16 add(BFloat16 a, BFloat16 b) { return {machine::add_bfloat16(a.bits, b.bits)}; }
TRANSOM_INLINE BFloat16 subtract(BFloat16 a, BFloat16 b) {
  return {machine::subtract_bfloat16(a.bits, b.bits)};
}
TRANSOM_INLINE BFloat16 multiply(BFloat16 a, BFloat16 b) {
  return {machine::multiply_bfloat16(a.bits, b.bits)};
}
#endif

}  // namespace transom::math::scalar
