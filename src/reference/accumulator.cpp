#include "reference/accumulator.hpp"

#include <algorithm>
#include <cmath>

#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "reference/error_bound.hpp"

namespace transom::reference {
namespace {

/// The error bound of an infinity or a NaN is all or nothing.
Estimate settle_specials(Estimate result, Type type) {
  std::complex<double> const number = to_number(type, result.value);
  // Of several complex numbers with a NaN part, any may win.
  if (math::is_complex(type) && (std::isnan(number.real()) || std::isnan(number.imag())))
    result.error_bound = unbounded;
  if (result.error_bound > 0 && result.error_bound < unbounded && !std::isfinite(std::abs(number))) {
    result.error_bound = math::is_complex(type) ? unbounded : 0;
  }
  return result;
}

}  // namespace

Estimate bound_sum(FloatSum const& sum, Type type, Order order) {
  math::Complex<double> const value{sum.value.real(), sum.value.imag()};
  Estimate result{expr::convert(Type::complex128, type, math::pack(value)), sum.error_bound};
  // Pairwise summation rounds a term once for each level of its tree, and in the runs at its leaves.
  constexpr double longest_run = 64;
  double roundings = std::min(sum.terms, longest_run + std::log2(sum.terms));
  Precision const precision = precision_of(type);
  if (order == Order::any) {
    // Tensor cores truncate, which errs twice as much; and a fused term does not underflow as ours did.
    roundings = 2 * (sum.terms + 2);
    result.error_bound += 2 * sum.terms * precision.smallest;
  }
  result.error_bound += roundings * precision.epsilon / 2 * (sum.magnitudes + result.error_bound);
  if (result.error_bound == 0) result.error_bound = either_zero;
  // In some order the sum would overflow.
  if (sum.magnitudes + result.error_bound > precision.largest) result.error_bound = unbounded;
  return settle_specials(result, type);
}

Estimate cast_estimate(Type from, Type to, Estimate const& estimate) {
  if (from == to) return estimate;
  Value const value = expr::convert(from, to, estimate.value);
  return {value, error_bound_of({Op::cast, from, to, estimate, estimate, value})};
}

void Accumulator::WideSum::add(double term) {
  double const sum = high + term;
  double const taken = sum - high;
  low += (high - (sum - taken)) + (term - taken);
  high = sum;
}

double Accumulator::WideSum::value() const { return std::isfinite(low) ? high + low : high; }

Accumulator::Accumulator(Reduce reduction, Type type, Order order)
    : op_(combine_of(reduction)), type_(type), order_(order), running_{expr::identity_of(reduction, type)} {}

void Accumulator::take(std::span<Estimate const> terms) {
  expr::Operation const combine = expr::find_operation(op_, type_);
  count_ += std::ssize(terms);
  auto const is_exact_zero = [&](Estimate const& x) {
    return x.error_bound == 0 && to_number(type_, x.value) == 0.0;
  };
  for (Estimate const& term : terms) {
    if (sums_floats()) {
      std::complex<double> const number = to_number(type_, term.value);
      real_.add(number.real());
      imag_.add(number.imag());
      for (double const part : {number.real(), number.imag()}) {
        if (std::isfinite(part)) finite_magnitudes_ += std::abs(part);
      }
      running_.error_bound += term.error_bound;
      continue;
    }
    Value const next = combine(running_.value, term.value, {});
    if (op_ == Op::add) {
      running_.error_bound += term.error_bound;
    } else if (op_ == Op::multiply_scaled) {
      // Another order rounds otherwise, unless a factor is exactly 0.
      double const size = std::abs(to_number(type_, next));
      bool const rounds = is_inexact(type_) && std::isfinite(size);
      bool const is_zero = size == 0 && term.error_bound < unbounded && running_.error_bound < unbounded &&
                           (is_exact_zero(running_) || is_exact_zero(term));
      running_.error_bound = is_zero ? 0 : error_bound_of({op_, type_, type_, running_, term, next});
      if (rounds) running_.error_bound += precision_of(type_).epsilon * size;
    } else if (math::is_complex(type_) || (is_inexact(type_) && to_number(type_, next) == 0.0)) {
      running_.error_bound = error_bound_of({op_, type_, type_, running_, term, next});
    } else {
      // Choosing among real numbers rounds nothing, so the error bound must not grow with their count.
      running_.error_bound = std::max(running_.error_bound, term.error_bound);
    }
    running_.value = next;
  }
}

Estimate Accumulator::result() const {
  if (!sums_floats()) return settle_specials(running_, type_);
  FloatSum const sum{
      {real_.value(), imag_.value()}, static_cast<double>(count_), finite_magnitudes_, running_.error_bound};
  return bound_sum(sum, type_, order_);
}

}  // namespace transom::reference
