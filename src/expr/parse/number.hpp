// Python's numbers. They have no dtype until they meet an array, and among themselves they follow Python's
// rules and not NumPy's: `2 ** -1` is 0.5, `True + True` is 2, and `1 / 0` is an error.
#pragma once

#include <complex>
#include <variant>

#include "core/dtypes.hpp"
#include "expr/ir/promotion.hpp"
#include "expr/parse/site.hpp"
#include "transom/operand.hpp"

namespace transom::expr {

/// Python's integers have no limit. This is enough for `2 ** 64 - 1` or `10 ** 30`, and more is an error.
using Integer = __int128;

/// In the order of `Category`.
using Number = std::variant<bool, Integer, double, std::complex<double>>;

[[nodiscard]] inline Category category_of(Number const& number) {
  return static_cast<Category>(number.index());
}

[[nodiscard]] Number to_number(Scalar const& scalar);

/// Of a bool or an integer.
[[nodiscard]] Integer to_integer(Number const& number);
/// Of anything but a complex number.
[[nodiscard]] double to_double(Number const& number);
[[nodiscard]] std::complex<double> to_complex(Number const& number);

struct IntegerRange {
  Integer least;
  Integer most;

  [[nodiscard]] bool holds(Integer value) const { return least <= value && value <= most; }
};

[[nodiscard]] IntegerRange range_of(Type integer_type);

/// `type` is of the number's category or a later one, or is bool. An integer that does not fit wraps.
[[nodiscard]] math::Value to_value(Number const& number, Type type);

/// `op` is `negative`, `invert`, `real` or `imag`.
[[nodiscard]] Number python_unary(Op op, Number const& a, Site const& site);
/// `op` is one that an operator spells.
[[nodiscard]] Number python_binary(Op op, Number const& a, Number const& b, Site const& site);

}  // namespace transom::expr
