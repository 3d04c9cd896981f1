// The derivative of each operation and reduction, written in the language itself.
//
// `g` is the cotangent of the result `y`, and `a`, `b` and `c` are the arguments. A rule gives an argument's
// share, and an empty one means none. `r` has the axes that are reduced.
#pragma once

#include <array>
#include <string_view>

#include "math/reductions.hpp"

namespace transom::expr {

/// `type` is that of the result.
constexpr std::array<std::string_view, 3> derivatives_of(math::Op op, math::Type type) {
  using enum math::Op;
  // clang-format off
  switch (op) {
    case cast: case real: case nextafter:
    case rescale:    return {"g"};  // It only puts a product's exponent right.
    case negative:   return {"-g"};
    case abs:        return {"g * conj(sign(a))"};
    case sqrt:       return {"0.5 * g / y"};
    case exp:        return {"g * y"};
    case log:        return {"g / a"};
    case tanh:       return {"g * (1 - y) * (1 + y)"};
    case exp2:       return {"g * y * log(2)"};
    case expm1:      return {"g * exp(a)"};
    case log2:       return {"g / (a * log(2))"};
    case log10:      return {"g / (a * log(10))"};
    case log1p:      return {"g / (1 + a)"};
    case sin:        return {"g * cos(a)"};
    case cos:        return {"-g * sin(a)"};
    case tan:        return {"g * (1 + y * y)"};
    case arcsin:     return {"g / sqrt((1 - a) * (1 + a))"};
    case arccos:     return {"-g / sqrt((1 - a) * (1 + a))"};
    case arctan:     return {"g / (1 + a * a)"};
    case sinh:       return {"g * cosh(a)"};
    case cosh:       return {"g * sinh(a)"};
    case arcsinh:    return {is_complex(type) ? "g / sqrt(1 + a * a)" : "g / hypot(1, a)"};
    case arccosh:    return {"g / (sqrt(a - 1) * sqrt(a + 1))"};
    case arctanh:    return {"g / ((1 - a) * (1 + a))"};
    case cbrt:       return {"g / (3 * y * y)"};
    case erf:        return {"g * exp(-a * a) * (2 / sqrt(np.pi))"};
    case rsqrt:      return {"-0.5 * g * y * y * y"};
    case sign:       return {is_complex(type) ? "1j * conj(y) * (g * y).imag / where(a == 0, 1, abs(a))" : ""};
    case reciprocal: return {"-g * y * y"};
    case conj:       return {"conj(g)"};
    case imag:       return {"-1j * g"};
    case add:        return {"g", "g"};
    case subtract:   return {"g", "-g"};
    case multiply:   return {"g * b", "g * a"};
    case divide:     return {"g / b", "-(g / b) * y"};
    case remainder: case fmod:
                     return {"g", "-g * rint((a - y) / b)"};
    case power:      return {"g * b * where((a == 0) & (b == 0), 1, a) ** (b - 1)",
                             "g * y * log(where(a == 0, 1, a))"};
    case arctan2:    return {"h = hypot(a, b); g * (b / h) / h", "h = hypot(a, b); -g * (a / h) / h"};
    case hypot:      return {"g * (a / where(y == 0, 1, y))", "g * (b / where(y == 0, 1, y))"};
    case logaddexp:  return {"g * exp(a - logaddexp(a, b))", "g * exp(b - logaddexp(a, b))"};
    case copysign:   return {"g * sign(a) * sign(y)"};
    case complex:    return {"g.real", "-g.imag"};
    case minimum:    return {"where(a < b, g, where(a == b, 0.5 * g, 0))",
                             "where(b < a, g, where(a == b, 0.5 * g, 0))"};
    case maximum:    return {"where(a > b, g, where(a == b, 0.5 * g, 0))",
                             "where(b > a, g, where(a == b, 0.5 * g, 0))"};
    case where:      return {"", "where(a, g, 0)", "where(a, 0, g)"};
    // Leaves, steps, and what works on bits or only inside a reduction.
    case input: case scalar: case constant: case floor: case ceil: case trunc: case rint: case floor_divide:
    case signbit: case equal: case not_equal: case less: case less_equal: case view: case invert: case bit_and:
    case bit_or: case bit_xor: case shift_left: case shift_right: case multiply_scaled:
      break;
  }
  // clang-format on
  return {};
}

constexpr std::string_view derivative_of(math::Reduce reduction) {
  switch (reduction) {
    case math::Reduce::sum:
      break;
    case math::Reduce::prod:
      // The product of the other terms. One zero among them stays a factor, for the second derivative.
      return "z = a == 0; safe = where(z, 1, a); zero = where(z, a, 0); others = sum(z, r, keepdims=True) - "
             "z\n"
             "rest = where(others == 0, 1, where(others == 1, sum(zero, r, keepdims=True) - zero, 0))\n"
             "g * prod(safe, r, keepdims=True) / safe * rest";
    case math::Reduce::min:
    case math::Reduce::max:
      return "ties = (a == y).astype(g.dtype); ties * (g / sum(ties, r, keepdims=True))";
  }
  return "broadcast_to(g, a.shape)";
}

inline constexpr std::string_view spread_derivative = "2 * g * (a - mean(a, r, keepdims=True))";

}  // namespace transom::expr
