#include "reference/fold.hpp"

#include <algorithm>
#include <cmath>

#include "expr/interpreter.hpp"
#include "portable/scalar.hpp"
#include "reference/slack.hpp"

namespace transom::reference {
namespace {

/// The slack of an infinity or a NaN is all or nothing.
Estimate settle_specials(Estimate result, Type type) {
  std::complex<double> const number = to_number(type, result.value);
  // Of several complex numbers with a NaN part, any may win.
  if (portable::is_complex(type) && (std::isnan(number.real()) || std::isnan(number.imag())))
    result.slack = unbounded;
  if (result.slack > 0 && result.slack < unbounded && !std::isfinite(std::abs(number))) {
    result.slack = portable::is_complex(type) ? unbounded : 0;
  }
  return result;
}

}  // namespace

Estimate bound_sum(FloatSum const& sum, Type type, Order order) {
  portable::Complex<double> const value{sum.value.real(), sum.value.imag()};
  Estimate result{expr::convert(Type::complex128, type, portable::pack(value)), sum.slack};
  // Pairwise summation rounds a term once for each level of its tree, and in the runs at its leaves.
  constexpr double longest_run = 64;
  double roundings = std::min(sum.terms, longest_run + std::log2(sum.terms));
  Precision const precision = precision_of(type);
  if (order == Order::any) {
    // Tensor cores truncate, which errs twice as much; and a fused term does not underflow as ours did.
    roundings = 2 * (sum.terms + 2);
    result.slack += 2 * sum.terms * precision.smallest;
  }
  result.slack += roundings * precision.epsilon / 2 * (sum.magnitudes + result.slack);
  if (result.slack == 0) result.slack = either_zero;
  // In some order the sum would overflow.
  if (sum.magnitudes + result.slack > precision.largest) result.slack = unbounded;
  return settle_specials(result, type);
}

Estimate cast_estimate(Type from, Type to, Estimate const& estimate) {
  if (from == to) return estimate;
  Value const value = expr::convert(from, to, estimate.value);
  return {value, slack_of({Op::cast, from, to, estimate, estimate, value})};
}

void Fold::WideSum::add(double term) {
  double const sum = high + term;
  double const taken = sum - high;
  low += (high - (sum - taken)) + (term - taken);
  high = sum;
}

double Fold::WideSum::value() const { return std::isfinite(low) ? high + low : high; }

Fold::Fold(Op op, Type type, Order order)
    : op_(op), type_(type), order_(order), running_{expr::fold_identity(op, type)} {}

void Fold::take(std::span<Estimate const> terms) {
  expr::Operation const combine = expr::find_operation(op_, type_);
  count_ += std::ssize(terms);
  for (Estimate const& term : terms) {
    if (sums_floats()) {
      std::complex<double> const number = to_number(type_, term.value);
      real_.add(number.real());
      imag_.add(number.imag());
      for (double const part : {number.real(), number.imag()}) {
        if (std::isfinite(part)) finite_magnitudes_ += std::abs(part);
      }
      running_.slack += term.slack;
      continue;
    }
    Value const next = combine(running_.value, term.value, {});
    if (op_ == Op::add) {
      running_.slack += term.slack;
    } else if (portable::is_complex(type_) || (type_ >= Type::float16 && to_number(type_, next) == 0.0)) {
      running_.slack = slack_of({op_, type_, type_, running_, term, next});
    } else {
      // Choosing among real numbers rounds nothing, so the slack must not grow with their count.
      running_.slack = std::max(running_.slack, term.slack);
    }
    running_.value = next;
  }
}

Estimate Fold::result() const {
  if (!sums_floats()) return settle_specials(running_, type_);
  FloatSum const sum{
      {real_.value(), imag_.value()}, static_cast<double>(count_), finite_magnitudes_, running_.slack};
  return bound_sum(sum, type_, order_);
}

}  // namespace transom::reference
