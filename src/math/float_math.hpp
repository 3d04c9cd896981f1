// Real arithmetic. A 16-bit float is computed as a `float` and rounded. For + - * / and sqrt that equals
// rounding the exact result, since 24 bits are at least twice its precision and two more.
#pragma once

#include "math/value.hpp"

namespace transom::math::scalar {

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
template <Float T> TRANSOM_INLINE T add(T a, T b) { return a + b; }
template <Float T> TRANSOM_INLINE T subtract(T a, T b) { return a - b; }
template <Float T> TRANSOM_INLINE T multiply(T a, T b) { return a * b; }
template <Float T> TRANSOM_INLINE T divide(T a, T b) { return a / b; }
template <Float T> TRANSOM_INLINE T power(T a, T b) { return machine::pow(a, b); }
// clang-format on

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
