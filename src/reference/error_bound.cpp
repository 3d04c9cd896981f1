#include "reference/error_bound.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "expr/ir/interpreter.hpp"
#include "math/apply.hpp"

namespace transom::reference {
namespace {

using math::is_complex;

/// All the numbers within `radius` of `centre`; for a real type, only the real ones.
struct Ball {
  std::complex<double> centre;
  double radius;
  bool is_real;

  Ball(Type type, Estimate const& estimate)
      : centre(to_number(type, estimate.value)), radius(estimate.error_bound), is_real(!is_complex(type)) {}

  [[nodiscard]] double size() const { return is_real ? std::abs(centre.real()) : std::abs(centre); }
  [[nodiscard]] bool may_be_zero() const { return size() <= radius; }
  [[nodiscard]] bool may_change_sign() const { return radius > 0 && may_be_zero(); }
  /// Where roots and logarithms jump, or for real numbers end.
  [[nodiscard]] bool meets_branch_cut() const {
    return radius > 0 && (may_be_zero() || (centre.real() < 0 && std::abs(centre.imag()) <= radius));
  }
};

double quotient_spread(Ball const& a, Ball const& b) {
  return b.may_be_zero() ? unbounded : (a.radius + a.size() / b.size() * b.radius) / (b.size() - b.radius);
}

double log_spread(Ball const& a) { return a.radius == 0 ? 0 : a.radius / (a.size() - a.radius); }

double checked_log_spread(Ball a, double shift = 0) {
  a.centre += shift;
  return a.meets_branch_cut() ? unbounded : log_spread(a);
}

/// Of a sine or a cosine, whose slope grows with the distance `height` from the line along which it waves.
double wave_spread(Ball const& a, double height) { return a.radius * std::cosh(std::abs(height) + a.radius); }

double tangent_spread(Ball const& a) {
  double const least_cosine = std::abs(std::cos(a.centre)) - wave_spread(a, a.centre.imag());
  return least_cosine > 0 ? a.radius / (least_cosine * least_cosine) : unbounded;
}

/// Of a function whose slope is `(1 - z^2)^-power` in size. The centre is `before` short of where a branch
/// cut begins, and `beside` off its line.
double arc_spread(Ball const& a, double before, double beside, double power) {
  double const distance = std::hypot(std::max(before, 0.0), beside) - a.radius;
  return distance > 0 ? a.radius / std::pow(distance, power) : unbounded;
}

double angle_spread(Ball const& y, Ball const& x) {
  double const radius = x.radius + y.radius;
  double const distance = std::hypot(x.size(), y.size()) - radius;
  bool const may_jump = y.may_change_sign() && x.centre.real() <= x.radius;
  return distance > 0 && !may_jump ? radius / distance : unbounded;
}

/// Every way of rounding steps at whole numbers or at halves.
double rounding_spread(Ball const& a) {
  double const x = a.centre.real();
  bool const is_settled = a.is_real && std::ceil(2 * (x - a.radius)) > 2 * (x + a.radius);
  return is_settled ? 0 : a.radius + (a.is_real ? 1 : std::numbers::sqrt2);
}

double power_spread(Ball const& a, Ball const& b, double result_size) {
  double const exponent = b.centre.real();
  bool const is_whole = b.radius == 0 && b.centre == std::floor(exponent);
  if (a.may_be_zero()) {
    bool const is_tame = exponent > b.radius && (is_whole || a.radius == 0);
    return is_tame ? 2 * std::pow(a.size() + a.radius, exponent) : unbounded;
  }
  if (!is_whole && (a.meets_branch_cut() || (a.is_real && a.centre.real() < 0))) return unbounded;
  double spread = b.size() * log_spread(a);
  if (b.radius > 0) spread += b.radius * (std::abs(std::log(a.centre)) + log_spread(a));
  return result_size * std::expm1(spread);
}

double floored_spread(Op op, Ball const& a, Ball const& b) {
  double const quotient = a.centre.real() / b.centre.real();
  double const spread = quotient_spread(a, b) + std::abs(quotient) * 0x1p-52;
  if (!std::isfinite(spread) || std::isinf(b.size())) return unbounded;
  bool const is_settled = std::floor(quotient - spread) == std::floor(quotient + spread);
  if (op == Op::floor_divide) return is_settled ? either_zero : spread + 1;
  if (is_settled) return a.radius + (std::abs(quotient) + 1) * b.radius;
  return (op == Op::fmod ? 2 : 1) * (b.size() + b.radius);
}

bool order_is_in_doubt(Ball const& a, Ball const& b) {
  return std::abs(a.centre.real() - b.centre.real()) <= a.radius + b.radius;
}

/// How far the exact result of a floating-point operation can move while the arguments stay in their balls.
/// `gap` is no less than that between floats at the result.
double spread_of(Op op, Ball const& a, Ball const& b, double result_size, double gap) {
  double const x = a.centre.real();
  double const y = a.centre.imag();
  switch (op) {
    case Op::sqrt:
      return a.meets_branch_cut() ? unbounded : a.radius / std::sqrt(a.size());
    case Op::exp:
    case Op::exp2:
      return result_size * std::expm1(a.radius);
    case Op::expm1:
      return (result_size + 1) * std::expm1(a.radius);
    case Op::log:
    case Op::log10:
      return checked_log_spread(a);
    case Op::log2:
      return checked_log_spread(a) * std::numbers::log2e;
    case Op::log1p:
      return checked_log_spread(a, 1);
    case Op::sin:
    case Op::cos:
      return a.is_real ? a.radius : wave_spread(a, y);
    case Op::sinh:
    case Op::cosh:
      return wave_spread(a, x);
    case Op::tan:
      return tangent_spread(a);
    case Op::arcsin:
    case Op::arccos:
    case Op::arctanh:
      return arc_spread(a, 1 - std::abs(x), y, op == Op::arctanh ? 1 : 0.5);
    case Op::arcsinh:
    case Op::arctan:
      return a.is_real ? a.radius : arc_spread(a, 1 - std::abs(y), x, op == Op::arctan ? 1 : 0.5);
    case Op::arccosh:
      return arc_spread(a, x - 1, y, 0.5);
    case Op::arctan2:
      return angle_spread(a, b);
    case Op::cbrt:
    case Op::rsqrt:
    case Op::reciprocal:
      return a.may_be_zero() ? unbounded : result_size * log_spread(a);
    case Op::erf:
      return 2 * std::numbers::inv_sqrtpi * a.radius;
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint:
      return rounding_spread(a);
    case Op::sign:
      return a.may_be_zero() ? 2 : a.is_real ? 0 : log_spread(a);
    case Op::copysign:
      return a.radius + (b.may_change_sign() ? 2 * a.size() : 0);
    case Op::nextafter:
      return a.radius + 3 * gap;
    case Op::tanh:
      return a.is_real ? a.radius : unbounded;  // A complex one has poles.
    case Op::add:
    case Op::subtract:
    case Op::hypot:
    case Op::logaddexp:
    case Op::complex:
      return a.radius + b.radius;
    case Op::multiply:
      return a.size() * b.radius + b.size() * a.radius + a.radius * b.radius;
    case Op::multiply_scaled:
      return a.may_be_zero() || b.may_be_zero() ? unbounded
                                                : result_size * std::expm1(log_spread(a) + log_spread(b));
    case Op::rescale:
      if (a.size() == 0) return a.radius == 0 ? 0 : unbounded;
      return b.radius < 0.25 ? result_size * a.radius / a.size() : unbounded;
    case Op::divide:
      return quotient_spread(a, b);
    case Op::floor_divide:
    case Op::remainder:
    case Op::fmod:
      return floored_spread(op, a, b);
    case Op::power:
      return power_spread(a, b, result_size);
    case Op::minimum:
    case Op::maximum:
      return std::max(a.radius, b.radius) +
             (!a.is_real && order_is_in_doubt(a, b) ? std::abs(a.centre - b.centre) : 0);
    case Op::cast:  // Casts, signs and parts stretch nothing.
    case Op::negative:
    case Op::abs:
    case Op::conj:
    case Op::real:
    case Op::imag:
      return a.radius;
    case Op::input:  // These compute no float.
    case Op::view:
    case Op::scalar:
    case Op::constant:
    case Op::signbit:
    case Op::invert:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::shift_left:
    case Op::shift_right:
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::less_equal:
    case Op::where:
      break;
  }
  return unbounded;
}

/// In epsilons of the result: the error that docs/arithmetic.md allows a back end, and the reference's own.
double own_error(Computed const& step, Ball const& a, Ball const& b) {
  if (!is_approximate(step.op, step.argument_type)) return 0;
  if (math::is_half(step.type)) return 1;  // It is rounded from a float, so at worst the other way.
  if (a.is_real) return 6;
  if (step.op == Op::exp2) return 12 * (1 + a.size());
  // The error of `b * log(a)` is absolute, and `exp` makes it relative.
  bool const is_amplified = step.op == Op::power && a.size() > 0;
  return 12 * (is_amplified ? 1 + b.size() * (1 + std::abs(std::log(a.centre))) : 1);
}

/// An infinity or a NaN is certain if it also comes of the arguments at both ends of their ranges.
double special_error_bound(Computed const& step, Ball const& a, Ball const& b) {
  if (!a.is_real) return unbounded;
  bool const divides =
      step.op == Op::divide || step.op == Op::floor_divide || step.op == Op::remainder || step.op == Op::fmod;
  if (divides && b.may_change_sign()) return unbounded;
  // Between two such ends, `arcsin` and `cosh` are ordinary.
  if ((arity(step.op) == 1 || step.op == Op::hypot) && (a.may_change_sign() || b.may_change_sign()))
    return unbounded;
  // Just past the point of overflow, an inexact function may still be finite.
  double const wobble = own_error(step, a, b) * precision_of(step.argument_type).epsilon;
  auto const end = [&](Ball const& ball, int side) {
    double value = ball.centre.real() * (1 + (ball.centre.real() < 0 ? -side : side) * wobble);
    if (ball.radius > 0) value += side * ball.radius;
    return expr::convert(Type::float64, step.argument_type, math::pack(value));
  };
  expr::Operation const operation = step.op == Op::cast ? expr::find_conversion(step.argument_type, step.type)
                                                        : expr::find_operation(step.op, step.argument_type);
  for (int const a_side : {-1, 1}) {
    for (int const b_side : {-1, 1}) {
      if (!identical(step.type, operation(end(a, a_side), end(b, b_side), {}), step.result)) return unbounded;
    }
  }
  return 0;
}

double floating_error_bound(Computed const& step, Ball const& a, Ball const& b) {
  Ball const result(step.type, {step.result});
  if (!std::isfinite(result.size())) return special_error_bound(step, a, b);
  auto const [epsilon, smallest, largest] = precision_of(step.type);
  // As good as `smallest`, but for a result in the normal range it keeps slow subnormals out of the sums.
  double const gap = std::max(epsilon * result.size(), smallest);
  // The two terms of `logaddexp` can cancel, and one is less than 1.
  double error_bound = own_error(step, a, b) * (step.op == Op::logaddexp ? std::max(gap, epsilon) : gap);
  if (step.type == Type::float8_e8m0fnu && a.may_be_zero()) return unbounded;  // It may be NaN.
  if (a.radius > 0 || b.radius > 0) {
    // Each side rounds by up to half a gap.
    error_bound += spread_of(step.op, a, b, result.size() + gap, gap) * (1 + 8 * epsilon) + gap;
  }
  return result.size() + error_bound <= largest ? error_bound : unbounded;
}

/// Of a bool or an integer, from arguments that are in doubt.
double discrete_error_bound(Computed const& step, Ball const& a, Ball const& b) {
  Type const from = step.argument_type;
  if (math::is_comparison(step.op)) return order_is_in_doubt(a, b) ? 1 : 0;
  if (step.type == Type::boolean)
    return (step.op != Op::cast && step.op != Op::signbit) || a.may_be_zero() ? 1 : 0;
  if (step.op != Op::cast) return unbounded;  // It may wrap.
  if (from == Type::boolean) return a.radius;
  if (math::is_integer(from)) {
    bool const fits = math::size_of(step.type) > math::size_of(from) &&
                      (math::is_signed(step.type) || !math::is_signed(from));
    return fits ? a.radius : unbounded;
  }
  return std::trunc(a.centre.real() + a.radius) - std::trunc(a.centre.real() - a.radius);
}

}  // namespace

double error_bound_of(Computed const& step) {
  double const worst = std::max(step.a.error_bound, step.b.error_bound);
  if (worst == unbounded) return step.type == Type::boolean ? 1 : unbounded;
  Ball const a(step.argument_type, step.a);
  Ball const b(step.argument_type, step.b);
  // Back ends give their NaNs different signs.
  if (step.op == Op::signbit && std::isnan(a.size())) return 1;
  if (step.op == Op::copysign && std::isnan(b.size())) return unbounded;
  if (step.op == Op::cast && step.type == Type::float4_e2m1fn && std::isnan(a.centre.real()))
    return either_zero;
  if (worst == 0 && !is_approximate(step.op, step.argument_type)) {
    bool const chooses = (step.op == Op::minimum || step.op == Op::maximum) && is_inexact(step.type);
    if (!chooses || a.centre != b.centre || identical(step.type, step.a.value, step.b.value)) return 0;
    return std::isfinite(a.size()) ? either_zero : unbounded;
  }
  return !is_inexact(step.type) ? discrete_error_bound(step, a, b) : floating_error_bound(step, a, b);
}

}  // namespace transom::reference
