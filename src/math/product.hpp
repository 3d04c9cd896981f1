// A product of many floats, taken in any order. Partial products could overflow where the whole does not, and
// then give inf * 0. So each is kept only up to a power of 2, which the sum of the terms' logarithms
// restores.
#pragma once

#include "math/complex_math.hpp"
#include "math/integer_math.hpp"

namespace transom::math::scalar {

template <class T>
concept Scalable = Float<T> || is_complex(type_of<T>);

template <Scalable T>
TRANSOM_INLINE T times_power_of_2(T a, int exponent) {
  if constexpr (Float<T>) {
    return machine::ldexp(a, exponent);
  } else {
    return {machine::ldexp(a.real, exponent), machine::ldexp(a.imag, exponent)};
  }
}

/// Between 2^-60 and 2^60, unless it is 0, infinite or NaN.
template <Scalable T>
TRANSOM_INLINE T brought_near_1(T a) {
  auto const size = abs(real(a)) < abs(imag(a)) ? abs(imag(a)) : abs(real(a));
  bool const is_far = (size > 0x1p60F && !is_infinite(size)) || (size < 0x1p-60F && size != 0);
  return is_far ? times_power_of_2(a, -static_cast<int>(machine::logb(size))) : a;
}

template <Bits T>
TRANSOM_INLINE T multiply_scaled(T a, T b) {
  return multiply(a, b);
}

template <Scalable T>
TRANSOM_INLINE T multiply_scaled(T a, T b) {
  return multiply(brought_near_1(a), brought_near_1(b));
}

/// `a` times the power of 2 that brings the real part of its logarithm nearest to that of `logarithm`.
template <Scalable T>
TRANSOM_INLINE T rescale(T a, T logarithm) {
  double const exponent = (real(logarithm) - log(abs(a))) * log2_e;
  if (is_nan(exponent) || is_infinite(exponent)) return a;
  constexpr double beyond_any_float = 4096;
  return times_power_of_2(
      a,
      static_cast<int>(machine::floor(
          machine::copysign(abs(exponent) < beyond_any_float ? abs(exponent) : beyond_any_float, exponent) +
          0.5)));
}

}  // namespace transom::math::scalar
