// Complex arithmetic. Products, quotients and powers follow NumPy's formulas; the special values of sqrt, exp
// and log are those of Annex G of the C standard, which NumPy gets from the C library.
#pragma once

#include "math/float_math.hpp"

namespace transom::math::scalar {

// clang-format off
template <class T> TRANSOM_INLINE T conj(T a) { return a; }
template <class T> TRANSOM_INLINE T real(T a) { return a; }
template <class T> TRANSOM_INLINE T imag(T /*a*/) { return T{}; }
template <class T> TRANSOM_INLINE Complex<T> conj(Complex<T> a) { return {a.real, -a.imag}; }
template <class T> TRANSOM_INLINE T real(Complex<T> a) { return a.real; }
template <class T> TRANSOM_INLINE T imag(Complex<T> a) { return a.imag; }
template <class T> TRANSOM_INLINE Complex<T> rint(Complex<T> a) { return {rint(a.real), rint(a.imag)}; }
template <Float T> TRANSOM_INLINE Complex<T> complex(T a, T b) { return {a, b}; }
// clang-format on

template <class T>
TRANSOM_INLINE bool is_nan(Complex<T> a) {
  return is_nan(a.real) || is_nan(a.imag);
}

template <class T>
TRANSOM_INLINE bool is_infinite(Complex<T> a) {
  return is_infinite(a.real) || is_infinite(a.imag);
}

template <class T>
TRANSOM_INLINE bool is_zero(Complex<T> a) {
  return a.real == 0 && a.imag == 0;
}

template <class T>
TRANSOM_INLINE Complex<T> negative(Complex<T> a) {
  return {-a.real, -a.imag};
}

template <class T>
TRANSOM_INLINE Complex<T> add(Complex<T> a, Complex<T> b) {
  return {a.real + b.real, a.imag + b.imag};
}

template <class T>
TRANSOM_INLINE Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.real - b.real, a.imag - b.imag};
}

template <class T>
TRANSOM_INLINE Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's method: dividing through by the divisor's larger part keeps its square from overflowing.
template <class T>
TRANSOM_INLINE Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (is_zero(b)) return {a.real / abs(b.real), a.imag / abs(b.imag)};
  if (abs(b.real) >= abs(b.imag)) {
    T const ratio = b.imag / b.real;
    T const scale = 1 / (b.real + b.imag * ratio);
    return {(a.real + a.imag * ratio) * scale, (a.imag - a.real * ratio) * scale};
  }
  T const ratio = b.real / b.imag;
  T const scale = 1 / (b.imag + b.real * ratio);
  return {(a.real * ratio + a.imag) * scale, (a.imag * ratio - a.real) * scale};
}

template <class T>
TRANSOM_INLINE Complex<T> reciprocal(Complex<T> a) {
  if (abs(a.imag) <= abs(a.real)) {
    T const ratio = a.imag / a.real;
    T const divisor = a.real + a.imag * ratio;
    return {1 / divisor, -ratio / divisor};
  }
  T const ratio = a.real / a.imag;
  T const divisor = a.real * ratio + a.imag;
  return {ratio / divisor, -1 / divisor};
}

template <class T>
TRANSOM_INLINE T abs(Complex<T> a) {
  return hypot(a.real, a.imag);
}

/// A power of 2 by whose square `a` can be multiplied so that its modulus neither overflows nor is subnormal.
template <class T>
TRANSOM_INLINE T safe_scale(Complex<T> a) {
  T const size = abs(a.real) + abs(a.imag);
  return size > T{0x1p100} ? T{0x1p-32} : size < T{0x1p-100} ? T{0x1p32} : T{1};
}

template <class T>
TRANSOM_INLINE Complex<T> scaled(Complex<T> a, T factor) {
  return {a.real * factor, a.imag * factor};
}

template <class T>
TRANSOM_INLINE Complex<T> sign(Complex<T> a) {
  if (is_zero(a)) return {0, 0};
  if (is_infinite(a.real) != is_infinite(a.imag)) {
    return is_infinite(a.real) ? Complex<T>{sign(a.real), 0} : Complex<T>{0, sign(a.imag)};
  }
  T const scale = safe_scale(a);
  Complex<T> const safe = scaled(a, scale * scale);
  T const modulus = abs(safe);
  return {safe.real / modulus, safe.imag / modulus};
}

/// Finds the larger part first, by a sum in which nothing cancels, and the other from that.
template <class T>
TRANSOM_INLINE Complex<T> sqrt(Complex<T> a) {
  if (is_infinite(a.imag)) return {infinity<T>(), a.imag};
  if (is_zero(a)) return {0, a.imag};
  T const scale = safe_scale(a);
  Complex<T> const safe = scaled(a, scale * scale);
  T const larger = sqrt((abs(safe.real) + abs(safe)) / 2) / scale;
  T const smaller = abs(a.imag) / (2 * larger);
  if (a.real < 0) return {smaller, machine::copysign(larger, a.imag)};
  return {larger, machine::copysign(smaller, a.imag)};
}

/// `a * share * exp(x)`, where `exp(x)` overflows but a small part of `a` may bring it back into range.
template <class T>
TRANSOM_INLINE Complex<T> times_large_exp(Complex<T> a, T share, T x) {
  T const fourth_root = exp(x / 4);
  for (int factor = 0; factor < 4; ++factor) a = scaled(a, factor == 0 ? share * fourth_root : fourth_root);
  return a;
}

template <class T>
TRANSOM_INLINE Complex<T> exp(Complex<T> a) {
  T const modulus = exp(a.real);
  if (a.imag == 0) return {modulus, a.imag};
  if (is_infinite(a.real) && !(abs(a.imag) < infinity<T>())) {
    return {modulus, a.real < 0 ? machine::copysign(T{0}, a.imag) : not_a_number<T>()};
  }
  Complex<T> const turn{cos(a.imag), sin(a.imag)};
  return is_infinite(modulus) ? times_large_exp(turn, T{1}, a.real) : scaled(turn, modulus);
}

template <class T>
TRANSOM_INLINE Complex<T> exp2(Complex<T> a) {
  return exp(scaled(a, static_cast<T>(ln_2)));
}

template <class T>
TRANSOM_INLINE Complex<T> expm1(Complex<T> a) {
  T const half_sine = sin(a.imag / 2);
  return {expm1(a.real) * cos(a.imag) - 2 * half_sine * half_sine, exp(a.real) * sin(a.imag)};
}

/// `x * x + y * y - 1` for `x >= y`. Near the unit circle nearly all of it cancels, so the order is one in
/// which those steps are exact, and what the squares lost to rounding is added back.
template <class T>
TRANSOM_INLINE T squared_modulus_less_one(T x, T y) {
  T const xx = x * x;
  T const yy = y * y;
  T const leading = xx >= T{0.5} ? (xx - 1) + yy : (xx - T{0.5}) + (yy - T{0.5});
  return leading + machine::fma(x, x, -xx) + machine::fma(y, y, -yy);
}

template <class T>
TRANSOM_INLINE Complex<T> log(Complex<T> a) {
  T const angle = machine::atan2(a.imag, a.real);
  T const scale = safe_scale(a);
  T const modulus = abs(scaled(a, scale * scale));
  if (modulus > T{0.5} && modulus < 2) {
    T const x = abs(a.real);
    T const y = abs(a.imag);
    return {machine::log1p(squared_modulus_less_one(x < y ? y : x, x < y ? x : y)) / 2, angle};
  }
  constexpr auto log_of_square = static_cast<T>(64 * ln_2);
  return {log(modulus) + (scale < 1 ? log_of_square : scale > 1 ? -log_of_square : 0), angle};
}

template <class T>
TRANSOM_INLINE Complex<T> log2(Complex<T> a) {
  return scaled(log(a), static_cast<T>(log2_e));
}

template <class T>
TRANSOM_INLINE Complex<T> log10(Complex<T> a) {
  return scaled(log(a), static_cast<T>(log10_e));
}

template <class T>
TRANSOM_INLINE Complex<T> log1p(Complex<T> a) {
  auto const [x, y] = a;
  if (abs(x) < T{0.5} && abs(y) < T{0.5}) return {log1p(x * (2 + x) + y * y) / 2, arctan2(y, 1 + x)};
  return log(Complex<T>{1 + x, y});
}

template <class T>
TRANSOM_INLINE Complex<T> whole_power(Complex<T> base, int exponent) {
  // These are spared the product with 1, which would turn an infinite part into NaN.
  if (exponent == 1) return base;
  if (exponent == 2) return multiply(base, base);
  if (exponent == 3) return multiply(base, multiply(base, base));
  Complex<T> result{1, 0};
  for (int rest = exponent < 0 ? -exponent : exponent; rest != 0; rest >>= 1) {
    if (rest & 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return exponent < 0 ? divide(Complex<T>{1, 0}, result) : result;
}

/// Of an infinite number, with parts of 0 and 1. Any other only loses its NaNs.
template <class T>
TRANSOM_INLINE Complex<T> direction(Complex<T> a) {
  auto const part = [a](T x) {
    return is_infinite(a) || is_nan(x) ? machine::copysign(is_infinite(x) ? T{1} : T{0}, x) : x;
  };
  return {part(a.real), part(a.imag)};
}

/// C's product, in which an infinite factor gives an infinite result where the formula gives only NaNs.
template <class T>
TRANSOM_INLINE Complex<T> multiply_keeping_infinity(Complex<T> a, Complex<T> b) {
  Complex<T> const product = multiply(a, b);
  bool const is_lost = is_nan(product.real) && is_nan(product.imag) && (is_infinite(a) || is_infinite(b));
  return is_lost ? scaled(multiply(direction(a), direction(b)), infinity<T>()) : product;
}

template <class T>
TRANSOM_INLINE Complex<T> power(Complex<T> base, Complex<T> exponent) {
  if (is_zero(exponent)) return {1, 0};
  if (is_zero(base)) {
    T const part = exponent.real > 0 ? 0 : not_a_number<T>();
    return {part, part};
  }
  if (exponent.imag == 0 && abs(exponent.real) < 100 && machine::floor(exponent.real) == exponent.real) {
    return whole_power(base, static_cast<int>(exponent.real));
  }
  return exp(multiply_keeping_infinity(exponent, log(base)));
}

}  // namespace transom::math::scalar
