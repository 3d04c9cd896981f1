#include "reference/fold.hpp"

#include <algorithm>
#include <cmath>

#include "expr/interpreter.hpp"
#include "portable/scalar.hpp"
#include "reference/slack.hpp"

namespace transom::reference {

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
  Estimate result = running_;
  if (sums_floats()) {
    portable::Complex<double> const sum{real_.value(), imag_.value()};
    result.value = expr::convert(Type::complex128, type_, portable::pack(sum));
    // Pairwise summation rounds a term once for each level of its tree, and in the runs at its leaves.
    constexpr double longest_run = 64;
    auto const count = static_cast<double>(count_);
    double roundings = std::min(count, longest_run + std::log2(count));
    Precision const precision = precision_of(type_);
    if (order_ == Order::any) {
      // Tensor cores truncate, which errs twice as much; and a fused term does not underflow as ours did.
      roundings = 2 * (count + 2);
      result.slack += 2 * count * precision.smallest;
    }
    result.slack += roundings * precision.epsilon / 2 * (finite_magnitudes_ + result.slack);
    if (result.slack == 0) result.slack = either_zero;
    // In some order the sum would overflow.
    if (finite_magnitudes_ + result.slack > precision.largest) result.slack = unbounded;
  }
  std::complex<double> const number = to_number(type_, result.value);
  // Of several complex numbers with a NaN part, any may win.
  if (portable::is_complex(type_) && (std::isnan(number.real()) || std::isnan(number.imag())))
    result.slack = unbounded;
  if (result.slack > 0 && result.slack < unbounded && !std::isfinite(std::abs(number))) {
    result.slack = portable::is_complex(type_) ? unbounded : 0;
  }
  return result;
}

}  // namespace transom::reference
