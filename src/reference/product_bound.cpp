#include "reference/product_bound.hpp"

#include <cmath>
#include <numbers>

#include "expr/promotion.hpp"
#include "portable/scalar.hpp"
#include "reference/fold.hpp"

namespace transom::reference {

ProductBound::ProductBound(Factor const& a, Factor const& b, Type type, int threads)
    : type_(type),
      sum_type_(expr::accumulator_type(type)),
      terms_(static_cast<double>(a.values.columns) * (portable::is_complex(type) ? 2 : 1)),
      rows_(measure(a, threads)),
      columns_(measure(b.transposed(), threads)) {}

ProductBound::Lengths ProductBound::measure(Factor const& factor, int threads) const {
  Lengths lengths;
  if (!portable::is_integer(type_)) lengths.values = row_norms(factor.values, 0, threads);
  if (factor.slacks) lengths.slacks = row_norms(*factor.slacks, unbounded, threads);
  return lengths;
}

double ProductBound::relative_error() const {
  return (terms_ + 2) * precision_of(sum_type_).epsilon + precision_of(type_).epsilon;
}

bool ProductBound::is_in_doubt(std::int64_t row, std::int64_t column) const {
  return rows_.slack(row) > 0 || columns_.slack(column) > 0;
}

Estimate ProductBound::around_sum(std::int64_t row, std::int64_t column, std::uint64_t sum) const {
  unsigned long long const wrapped = sum & ~0ULL >> (64 - 8 * portable::size_of(type_));
  return {portable::pack(wrapped), is_in_doubt(row, column) ? unbounded : 0};
}

Estimate ProductBound::around_sum(std::int64_t row, std::int64_t column, std::complex<double> sum) const {
  return around(row, column, sum, precision_of(Type::float64).epsilon);
}

double ProductBound::slack_between(std::int64_t row, std::int64_t column, Value value) const {
  if (portable::is_integer(type_)) return is_in_doubt(row, column) ? unbounded : 0;
  std::complex<double> const number = to_number(type_, value);
  // A 16-bit float may only just have overflowed.
  if (!std::isfinite(std::abs(number))) return unbounded;
  return around(row, column, number, precision_of(sum_type_).epsilon).slack;
}

Estimate ProductBound::around(std::int64_t row, std::int64_t column, std::complex<double> sum,
                              double epsilon) const {
  double const a = row_length(row);
  double const b = column_length(column);
  double const magnitudes = a * b * (portable::is_complex(type_) ? std::numbers::sqrt2 : 1);
  double slack = (terms_ + 2) * epsilon / 2 * magnitudes;
  if (is_in_doubt(row, column)) {
    slack += rows_.slack(row) * (b + columns_.slack(column)) + a * columns_.slack(column);
    // An infinity times a factor whose sign is in doubt can be anything.
    if (!std::isfinite(std::abs(sum))) slack = unbounded;
  }
  if (std::isnan(slack)) slack = unbounded;
  return cast_estimate(sum_type_, type_, bound_sum({sum, terms_, magnitudes, slack}, sum_type_, Order::any));
}

}  // namespace transom::reference
