// Comparisons, minima and maxima. Complex numbers are ordered by their real parts, then their imaginary.
#pragma once

#include "math/complex_math.hpp"

namespace transom::math::scalar {

template <class T>
concept Ordered = !Half<T>;

template <Ordered T>
TRANSOM_INLINE bool equal(T a, T b) {
  if constexpr (is_complex(type_of<T>)) {
    return a.real == b.real && a.imag == b.imag;
  } else {
    return a == b;
  }
}

template <Ordered T>
TRANSOM_INLINE bool not_equal(T a, T b) {
  return !equal(a, b);
}

template <Ordered T>
TRANSOM_INLINE bool less(T a, T b) {
  if constexpr (is_complex(type_of<T>)) {
    return a.real == b.real ? a.imag < b.imag : a.real < b.real && !is_nan(a.imag) && !is_nan(b.imag);
  } else {
    return a < b;
  }
}

template <Ordered T>
TRANSOM_INLINE bool less_equal(T a, T b) {
  if constexpr (is_complex(type_of<T>)) {
    return less(a, b) || equal(a, b);
  } else {
    return a <= b;
  }
}

/// A NaN on either side wins, here and in `maximum`.
template <Ordered T>
TRANSOM_INLINE T minimum(T a, T b) {
  if constexpr (is_inexact(type_of<T>)) {
    return less_equal(a, b) || is_nan(a) ? a : b;
  } else {
    return b < a ? b : a;
  }
}

template <Ordered T>
TRANSOM_INLINE T maximum(T a, T b) {
  if constexpr (is_inexact(type_of<T>)) {
    return less_equal(b, a) || is_nan(a) ? a : b;
  } else {
    return a < b ? b : a;
  }
}

template <class T>
TRANSOM_INLINE T where(bool condition, T a, T b) {
  return condition ? a : b;
}

#if TRANSOM_HAS_NAN_MINIMUM
TRANSOM_INLINE float minimum(float a, float b) { return machine::minimum_or_nan(a, b); }
TRANSOM_INLINE float maximum(float a, float b) { return machine::maximum_or_nan(a, b); }
#endif

}  // namespace transom::math::scalar
