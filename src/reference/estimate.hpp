// A running error analysis. Each value carries a bound on how far from it a correct back end may be. A fixed
// tolerance would not do: `exp(x) - 1` can lose every digit, while `x - 1` may lose none.
#pragma once

#include <complex>
#include <limits>

#include "expr/ir/program.hpp"

namespace transom::reference {

using expr::Value;

/// The error bound of a value about which nothing is known.
inline constexpr double unbounded = std::numeric_limits<double>::infinity();
/// The error bound of a zero that may have either sign.
inline constexpr double either_zero = std::numeric_limits<double>::denorm_min();

struct Estimate {
  Value value{};
  /// A distance in the complex plane. 0 promises the very bits. That of an infinity or a NaN is 0 or
  /// `unbounded`.
  double error_bound = 0;
};

/// Of a float, or of the parts of a complex number.
struct Precision {
  double epsilon;  ///< The gap above 1.
  double smallest;
  double largest;
};
[[nodiscard]] Precision precision_of(Type type);

[[nodiscard]] std::complex<double> to_number(Type type, Value value);

/// Whether they have the same bits, or differ only in those of a NaN.
[[nodiscard]] bool identical(Type type, Value a, Value b);

/// Whether a correct back end can have computed `actual`.
[[nodiscard]] bool admits(Estimate const& estimate, Type type, Value actual);

}  // namespace transom::reference
