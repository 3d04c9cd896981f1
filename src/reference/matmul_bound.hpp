// The error bound of any element of a large matmul, for the price of reading the operands once. The plain
// loop adds up the magnitudes of an element's terms; here the lengths of its row and its column bound them
// (Cauchy-Schwarz).
#pragma once

#include <optional>
#include <vector>

#include "reference/estimate.hpp"
#include "reference/thin_matmul.hpp"

namespace transom::reference {

/// An operand of one matmul.
struct Factor {
  Matrix values;
  /// Of float64, one for each value. Empty if the values are exact.
  std::optional<Matrix> error_bounds;

  [[nodiscard]] Factor transposed() const {
    return {values.transposed(), error_bounds ? std::optional(error_bounds->transposed()) : std::nullopt};
  }
};

class MatmulBound {
 public:
  /// Of `a @ b`, whose elements have `type`.
  MatmulBound(Factor const& a, Factor const& b, Type type, int threads);

  /// These three are only for floats. The lengths leave out what is not finite.
  [[nodiscard]] double row_length(std::int64_t row) const { return rows_.values[row]; }
  [[nodiscard]] double column_length(std::int64_t column) const { return columns_.values[column]; }
  /// How far rounding may move an element, as a fraction of its two lengths multiplied.
  [[nodiscard]] double relative_error() const;

  /// From an element's sum: wrapped in at least the type's width, or in double precision.
  [[nodiscard]] Estimate around_sum(std::int64_t row, std::int64_t column, std::uint64_t sum) const;
  [[nodiscard]] Estimate around_sum(std::int64_t row, std::int64_t column, std::complex<double> sum) const;
  /// How far apart two back ends may be, if one of them has computed `value`.
  [[nodiscard]] double error_bound_between(std::int64_t row, std::int64_t column, Value value) const;

 private:
  /// Of each row, or of each column.
  struct Lengths {
    std::vector<double> values;
    std::vector<double> error_bounds;

    [[nodiscard]] double error_bound(std::int64_t index) const {
      return error_bounds.empty() ? 0 : error_bounds[index];
    }
  };

  [[nodiscard]] Lengths measure(Factor const& factor, int threads) const;
  [[nodiscard]] bool is_in_doubt(std::int64_t row, std::int64_t column) const;
  /// `epsilon` is that of the arithmetic that gave `sum`.
  [[nodiscard]] Estimate around(std::int64_t row, std::int64_t column, std::complex<double> sum,
                                double epsilon) const;

  Type type_;
  Type sum_type_;  ///< Matters only for floats.
  double terms_;   ///< Real ones, of which a complex term has two in each part.
  Lengths rows_;
  Lengths columns_;
};

}  // namespace transom::reference
