#include "reference/matmul_bound.hpp"

#include <cmath>
#include <numbers>

#include "expr/ir/promotion.hpp"
#include "math/value.hpp"
#include "reference/accumulator.hpp"

namespace transom::reference {

MatmulBound::MatmulBound(Factor const& a, Factor const& b, Type type, int threads)
    : type_(type),
      sum_type_(expr::accumulator_type(Reduce::sum, type)),
      terms_(static_cast<double>(a.values.columns) * (math::is_complex(type) ? 2 : 1)),
      rows_(measure(a, threads)),
      columns_(measure(b.transposed(), threads)) {}

MatmulBound::Lengths MatmulBound::measure(Factor const& factor, int threads) const {
  Lengths lengths;
  if (!math::is_integer(type_)) lengths.values = row_norms(factor.values, 0, threads);
  if (factor.error_bounds) lengths.error_bounds = row_norms(*factor.error_bounds, unbounded, threads);
  return lengths;
}

double MatmulBound::relative_error() const {
  return (terms_ + 2) * precision_of(sum_type_).epsilon + precision_of(type_).epsilon;
}

bool MatmulBound::is_in_doubt(std::int64_t row, std::int64_t column) const {
  return rows_.error_bound(row) > 0 || columns_.error_bound(column) > 0;
}

Estimate MatmulBound::around_sum(std::int64_t row, std::int64_t column, std::uint64_t sum) const {
  unsigned long long const wrapped = sum & ~0ULL >> (64 - 8 * math::size_of(type_));
  return {math::pack(wrapped), is_in_doubt(row, column) ? unbounded : 0};
}

Estimate MatmulBound::around_sum(std::int64_t row, std::int64_t column, std::complex<double> sum) const {
  return around(row, column, sum, precision_of(Type::float64).epsilon);
}

double MatmulBound::error_bound_between(std::int64_t row, std::int64_t column, Value value) const {
  if (math::is_integer(type_)) return is_in_doubt(row, column) ? unbounded : 0;
  std::complex<double> const number = to_number(type_, value);
  // A 16-bit float may only just have overflowed.
  if (!std::isfinite(std::abs(number))) return unbounded;
  return around(row, column, number, precision_of(sum_type_).epsilon).error_bound;
}

Estimate MatmulBound::around(std::int64_t row, std::int64_t column, std::complex<double> sum,
                             double epsilon) const {
  double const a = row_length(row);
  double const b = column_length(column);
  double const magnitudes = a * b * (math::is_complex(type_) ? std::numbers::sqrt2 : 1);
  double error_bound = (terms_ + 2) * epsilon / 2 * magnitudes;
  if (is_in_doubt(row, column)) {
    error_bound +=
        rows_.error_bound(row) * (b + columns_.error_bound(column)) + a * columns_.error_bound(column);
    // An infinity times a factor whose sign is in doubt can be anything.
    if (!std::isfinite(std::abs(sum))) error_bound = unbounded;
  }
  if (std::isnan(error_bound)) error_bound = unbounded;
  return cast_estimate(sum_type_, type_,
                       bound_sum({sum, terms_, magnitudes, error_bound}, sum_type_, Order::any));
}

}  // namespace transom::reference
