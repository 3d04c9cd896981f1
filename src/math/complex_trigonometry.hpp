// Circular and hyperbolic functions of complex numbers, and their inverses. Special values and the sides of
// branch cuts are those of Annex G of the C standard. Each function of a pair is the other one, turned.
#pragma once

#include "math/complex_math.hpp"

namespace transom::math::scalar {

// clang-format off
template <class T> TRANSOM_INLINE Complex<T> times_i(Complex<T> a) { return {-a.imag, a.real}; }
template <class T> TRANSOM_INLINE Complex<T> over_i(Complex<T> a) { return {a.imag, -a.real}; }
// clang-format on

/// `cosh(x) * a.real + sinh(x) * a.imag * i`. An exact 0 on either side of a product makes it 0.
template <class T>
TRANSOM_INLINE Complex<T> hyperbolic(T x, Complex<T> a) {
  T const even = cosh(x);
  Complex<T> const signed_a{a.real, signbit(x) ? -a.imag : a.imag};
  Complex<T> const product = is_infinite(even) ? times_large_exp(signed_a, T{0.5}, abs(x))
                                               : Complex<T>{even * a.real, sinh(x) * a.imag};
  return {a.real == 0 ? a.real : product.real,
          a.imag == 0 || x == 0 ? copysign(T{0}, signed_a.imag) : product.imag};
}

template <class T>
TRANSOM_INLINE Complex<T> cosh(Complex<T> a) {
  if (is_infinite(a.real) && !(abs(a.imag) < infinity<T>())) return {infinity<T>(), not_a_number<T>()};
  return hyperbolic(a.real, Complex<T>{cos(a.imag), sin(a.imag)});
}

template <class T>
TRANSOM_INLINE Complex<T> sinh(Complex<T> a) {
  if (is_infinite(a.real) && !(abs(a.imag) < infinity<T>())) return {a.real, not_a_number<T>()};
  Complex<T> const swapped = hyperbolic(a.real, Complex<T>{sin(a.imag), cos(a.imag)});
  return {swapped.imag, swapped.real};
}

/// Kahan's form, in which nothing cancels.
template <class T>
TRANSOM_INLINE Complex<T> tanh(Complex<T> a) {
  if (a.imag == 0) return {tanh(a.real), a.imag};
  if (!(abs(a.imag) < infinity<T>())) {
    if (is_infinite(a.real)) return {tanh(a.real), copysign(T{0}, a.imag)};
    return {a.real == 0 ? a.real : not_a_number<T>(), not_a_number<T>()};
  }
  if (abs(a.real) > (sizeof(T) == 4 ? 10 : 22))
    return {tanh(a.real), 4 * sin(a.imag) * cos(a.imag) * exp(-2 * abs(a.real))};
  T const t = tan(a.imag);
  T const s = sinh(a.real);
  T const divisor = 1 + (1 + t * t) * s * s;
  return {(1 + t * t) * sqrt(1 + s * s) * s / divisor, t / divisor};
}

/// Whether 1 is nothing beside its square. If not, that square does not overflow.
template <class T>
TRANSOM_INLINE bool dwarfs_one(Complex<T> a) {
  return abs(a.real) > T{0x1p30} || abs(a.imag) > T{0x1p30};
}

/// The real parts of `arcsin` and `arccos`, and the size of the imaginary part, which they share.
template <class T>
struct Arcs {
  T sine;
  T cosine;
  T height;
};

/// Kahan's forms, from the roots of `1 - a` and `1 + a`.
template <class T>
TRANSOM_INLINE Arcs<T> arcs_of(Complex<T> a) {
  T const x = a.real;
  T const y = abs(a.imag);
  if (x == 0) return {x, static_cast<T>(half_pi), arcsinh(y)};
  if (dwarfs_one(a)) return {arctan2(x, y), arctan2(y, x), log(a).real + static_cast<T>(ln_2)};
  Complex<T> const below = sqrt(Complex<T>{1 - x, y});
  Complex<T> const above = sqrt(Complex<T>{1 + x, y});
  return {arctan2(x, below.real * above.real + below.imag * above.imag), 2 * arctan2(below.real, above.real),
          arcsinh(below.real * above.imag + below.imag * above.real)};
}

template <class T>
TRANSOM_INLINE Complex<T> arcsin(Complex<T> a) {
  Arcs<T> const arcs = arcs_of(a);
  return {arcs.sine, copysign(arcs.height, a.imag)};
}

template <class T>
TRANSOM_INLINE Complex<T> arccos(Complex<T> a) {
  Arcs<T> const arcs = arcs_of(a);
  return {arcs.cosine, copysign(arcs.height, -a.imag)};
}

template <class T>
TRANSOM_INLINE Complex<T> arccosh(Complex<T> a) {
  Arcs<T> const arcs = arcs_of(a);
  return {arcs.height, copysign(arcs.cosine, a.imag)};
}

template <class T>
TRANSOM_INLINE Complex<T> arctanh(Complex<T> a) {
  T const x = abs(a.real);
  T const y = a.imag;
  T const right_angle = copysign(static_cast<T>(half_pi), y);
  if (is_infinite(a)) return {copysign(T{0}, a.real), is_nan(y) ? y : right_angle};
  if (x == 0) return {a.real, arctan(y)};
  if (dwarfs_one(a)) {
    T const half_modulus = abs(scaled(a, T{0.5}));
    return {a.real / 4 / half_modulus / half_modulus, right_angle - y / 4 / half_modulus / half_modulus};
  }
  // Beside the pole, the square of `y` could underflow.
  T const size = x == 1 && abs(y) < T{0x1p-30} ? (static_cast<T>(ln_2) - log(abs(y))) / 2
                                               : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return {copysign(size, a.real), arctan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// clang-format off
template <class T> TRANSOM_INLINE Complex<T> sin(Complex<T> a) { return over_i(sinh(times_i(a))); }
template <class T> TRANSOM_INLINE Complex<T> cos(Complex<T> a) { return cosh(times_i(a)); }
template <class T> TRANSOM_INLINE Complex<T> tan(Complex<T> a) { return over_i(tanh(times_i(a))); }
template <class T> TRANSOM_INLINE Complex<T> arcsinh(Complex<T> a) { return over_i(arcsin(times_i(a))); }
template <class T> TRANSOM_INLINE Complex<T> arctan(Complex<T> a) { return over_i(arctanh(times_i(a))); }
// clang-format on

}  // namespace transom::math::scalar
