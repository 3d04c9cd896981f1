// Integer arithmetic with a result for every input, where C++ leaves overflow, zero divisors and wide shifts
// undefined.
#pragma once

#include "math/value.hpp"

namespace transom::math::scalar {

template <class T>
concept Bits = Boolean<T> || Integer<T>;

// clang-format off
template <Bits T> TRANSOM_INLINE T bit_and(T a, T b) { return static_cast<T>(a & b); }
template <Bits T> TRANSOM_INLINE T bit_or(T a, T b) { return static_cast<T>(a | b); }
template <Bits T> TRANSOM_INLINE T bit_xor(T a, T b) { return static_cast<T>(a ^ b); }
template <Bits T> TRANSOM_INLINE T floor(T a) { return a; }
template <Bits T> TRANSOM_INLINE T ceil(T a) { return a; }
template <Bits T> TRANSOM_INLINE T trunc(T a) { return a; }
template <Integer T> TRANSOM_INLINE T invert(T a) { return static_cast<T>(~a); }
template <Boolean T> TRANSOM_INLINE T invert(T a) { return !a; }
template <Boolean T> TRANSOM_INLINE T abs(T a) { return a; }
template <Boolean T> TRANSOM_INLINE T add(T a, T b) { return bit_or(a, b); }
template <Boolean T> TRANSOM_INLINE T multiply(T a, T b) { return bit_and(a, b); }
// clang-format on

/// An unsigned type that is not promoted to `int`, so that its arithmetic wraps.
template <Integer T>
using Wrapping = Scalar<sizeof(T) == 8 ? Type::uint64 : Type::uint32>;

template <Integer T>
inline constexpr bool has_sign = is_signed(type_of<T>);
template <Integer T>
inline constexpr T highest = static_cast<T>(~0ULL >> (64 - 8 * sizeof(T) + has_sign<T>));
template <Integer T>
inline constexpr T lowest = static_cast<T>(~highest<T>);

template <Integer T>
TRANSOM_INLINE bool is_negative(T a) {
  if constexpr (has_sign<T>) {
    return a < 0;
  } else {
    return false;
  }
}

template <Integer T>
TRANSOM_INLINE T add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <Integer T>
TRANSOM_INLINE T subtract(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <Integer T>
TRANSOM_INLINE T multiply(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

template <Integer T>
TRANSOM_INLINE T negative(T a) {
  return subtract(T{0}, a);
}

template <Integer T>
TRANSOM_INLINE T abs(T a) {
  return is_negative(a) ? negative(a) : a;
}

template <Integer T>
TRANSOM_INLINE bool is_minus_one(T a) {
  return has_sign<T> && a == static_cast<T>(-1);
}

template <Integer T>
TRANSOM_INLINE T sign(T a) {
  return static_cast<T>(is_negative(a) ? -1 : a != 0);
}

template <Integer T>
TRANSOM_INLINE T reciprocal(T a) {
  return a == 1 || is_minus_one(a) ? a : T{0};
}

template <Integer T>
TRANSOM_INLINE T floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (is_minus_one(b)) return negative(a);  // The most negative integer would trap.
  bool const rounded_up = a % b != 0 && is_negative(a) != is_negative(b);
  return static_cast<T>(a / b - rounded_up);
}

/// Has the dividend's sign.
template <Integer T>
TRANSOM_INLINE T fmod(T a, T b) {
  return b == 0 || is_minus_one(b) ? T{0} : static_cast<T>(a % b);
}

/// Has the divisor's sign.
template <Integer T>
TRANSOM_INLINE T remainder(T a, T b) {
  T const rest = fmod(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <Integer T>
TRANSOM_INLINE T power(T base, T exponent) {
  // A reciprocal truncates to 0, unless it is that of 1 or -1.
  if (is_negative(exponent) && base != 1 && !is_minus_one(base)) return 0;
  Wrapping<T> rest = is_negative(exponent) ? exponent & 1 : exponent;
  T result = 1;
  for (; rest != 0; rest >>= 1) {
    if (rest & 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

/// A negative count is as good as a huge one.
template <Integer T>
TRANSOM_INLINE bool shifts_all_out(T count) {
  return static_cast<Wrapping<T>>(count) >= 8 * sizeof(T);
}

template <Integer T>
TRANSOM_INLINE T shift_left(T a, T count) {
  return shifts_all_out(count) ? T{0} : static_cast<T>(static_cast<Wrapping<T>>(a) << count);
}

template <Integer T>
TRANSOM_INLINE T shift_right(T a, T count) {
  return static_cast<T>(!shifts_all_out(count) ? a >> count : is_negative(a) ? -1 : 0);
}

}  // namespace transom::math::scalar
