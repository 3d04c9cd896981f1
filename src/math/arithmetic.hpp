// The integer arithmetic of index maps.
#pragma once

#include "math/annotations.hpp"

namespace transom::math {

using Uint64 = unsigned long long;

template <class T>
TRANSOM_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
TRANSOM_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
TRANSOM_INLINE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
TRANSOM_INLINE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Divides by a number that is only known at run time. A GPU has no integer divider and spends about twenty
/// instructions on `/`; with a reciprocal from the host it takes three (Granlund and Montgomery, 1994).
struct FastDivmod {
  /// Dividends and divisors must stay below this, so that the sum in `quotient` cannot wrap.
  static constexpr Uint64 limit = Uint64{1} << 31;

  unsigned divisor;
  unsigned reciprocal;
  unsigned shift;

  TRANSOM_INLINE static constexpr FastDivmod by(unsigned divisor) {
    unsigned shift = 0;
    while ((Uint64{1} << shift) < divisor) ++shift;
    Uint64 const excess = (Uint64{1} << shift) - divisor;
    return {divisor, static_cast<unsigned>((excess << 32) / divisor + 1), shift};
  }

  [[nodiscard]] TRANSOM_INLINE constexpr unsigned quotient(unsigned value) const {
    return (static_cast<unsigned>(Uint64{value} * reciprocal >> 32) + value) >> shift;
  }
};

/// Takes the lowest digit off a mixed-radix number.
TRANSOM_INLINE constexpr unsigned divmod(unsigned& number, FastDivmod radix) {
  unsigned const rest = radix.quotient(number);
  unsigned const digit = number - rest * radix.divisor;
  number = rest;
  return digit;
}

TRANSOM_INLINE constexpr unsigned divmod(unsigned& number, unsigned radix) {
  unsigned const digit = number % radix;
  number /= radix;
  return digit;
}

/// Pairs each of `n` indices with itself and the `n / 2` that follow it round a circle. That lists the places
/// on and above a diagonal with no square root. Only the pairs that lie opposite each other come up twice.
template <class Index>
struct CirclePair {
  Index first;
  Index second;
  bool is_repeat;

  TRANSOM_INLINE constexpr CirclePair(Index n, Index index, Index distance)
      : first(index),
        second(index + distance < n ? index + distance : index + distance - n),
        is_repeat(2 * distance == n && index >= distance) {}
};

}  // namespace transom::math
