// Conversions between all the types. One to a float gives the nearest, and the even one of two.
#pragma once

#include "math/complex_math.hpp"
#include "math/integer_math.hpp"
#include "math/minifloat.hpp"

namespace transom::math::scalar {

/// Truncates. What is out of range gives the nearest integer that is not, and NaN gives 0.
template <Integer To, Float From>
TRANSOM_INLINE To saturate(From a) {
  // `highest` may round up to a power of 2, which is out of range too.
  if (a >= static_cast<From>(highest<To>)) return highest<To>;
  if (a <= static_cast<From>(lowest<To>)) return lowest<To>;
  return is_nan(a) ? To{0} : static_cast<To>(a);
}

/// Truncates to a float, and sets the last bit if anything was lost. Rounding that again to a narrow float is
/// as good as rounding once, because it cannot have become a tie.
template <class T>
TRANSOM_INLINE float round_to_odd(T a) {
  if constexpr (type_of<T> == Type::float64) {
    auto const nearest = static_cast<float>(a);
    if (nearest == a || is_nan(a)) return nearest;
    return machine::float_from((machine::bits_of(nearest) - (abs(nearest) > abs(a))) | 1);
  } else if constexpr (sizeof(T) <= 2 || type_of<T> == Type::float32) {
    return a;
  } else {
    if constexpr (sizeof(T) == 8) {
      // The same idea first takes off the 11 bits that a double has no room for.
      constexpr T excess = 0x7ff;
      if (abs(static_cast<double>(a)) >= 0x1p53) a = (a | ((a & excess) + excess)) & ~excess;
    }
    return round_to_odd(static_cast<double>(a));
  }
}

template <class To, class From>
TRANSOM_INLINE To cast(From a) {
  constexpr Type from = type_of<From>;
  constexpr Type to = type_of<To>;
  if constexpr (from == to) {
    return a;
  } else if constexpr (to == Type::float4_e2m1fn &&
                       (is_half(from) || from == Type::float8_e4m3fn || from == Type::float8_e5m2)) {
    // The sign of a NaN shows in the result, and a GPU drops it when it widens one.
    return cast<To>(copysign(widen(a), a.bits >> (8 * sizeof a - 1) != 0 ? -1.0F : 1.0F));
  } else if constexpr (is_half(from) || is_minifloat(from)) {
    return cast<To>(widen(a));
  } else if constexpr (is_complex(to)) {
    using Part = Scalar<part_type(to)>;
    if constexpr (is_complex(from)) {
      return {cast<Part>(a.real), cast<Part>(a.imag)};
    } else {
      return {cast<Part>(a), 0};
    }
  } else if constexpr (is_complex(from) && to == Type::boolean) {
    return !is_zero(a);
  } else if constexpr (is_complex(from)) {
    return cast<To>(a.real);
  } else if constexpr (to == Type::float16 && is_integer(from)) {
    return to_float16(static_cast<float>(a));  // What a float cannot hold exactly overflows anyway.
  } else if constexpr (is_half(to)) {
    return narrow<To>(round_to_odd(a));
  } else if constexpr (is_minifloat(to)) {
    return to_minifloat<traits_of(to).kind>(round_to_odd(a));
  } else if constexpr (is_float(from) && is_integer(to)) {
    return saturate<To>(a);
  } else {
    return static_cast<To>(a);
  }
}

}  // namespace transom::math::scalar
