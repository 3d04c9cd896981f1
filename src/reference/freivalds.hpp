// Checks a matmul that is too large for the plain loop, by Freivalds' method: for 32 fresh random vectors x,
// `out @ x` must be `a @ (b @ x)`. That only picks out rows. They are then computed in full and judged
// element by element, so a right result is never refused and a wrong element can be named.
//
// - Integers: every row that differs at all is picked. A wrong one escapes a vector with probability at most
//   1/2, when only top bits are wrong, and so all of them with at most 2^-32.
// - Floats: every row is picked that differs by more than rounding could explain, or that is not finite, and
//   so are the next 32. Real errors of rounding are far below their bound, so that even one wrong element
//   stands out from them.
#pragma once

#include <optional>

#include "expr/lower/matmul.hpp"
#include "reference/estimate.hpp"

namespace transom::reference {

/// The error bounds of a matmul's operands, as stacks of float64 of the same shapes. Empty where they are
/// exact.
struct OperandErrorBounds {
  std::optional<expr::Matrices> a;
  std::optional<expr::Matrices> b;
};

/// The counts cover only the rows that were picked, up to the first 32 with a wrong element among them.
struct Findings {
  std::int64_t wrong = 0;
  std::int64_t undecided = 0;
  std::byte const* place = nullptr;  ///< This and the next two are of one wrong element.
  Value actual{};
  Estimate expected;
};

/// Reads the output, which is in host memory, as are the operands. It runs on `num_threads()` threads.
[[nodiscard]] Findings check_matmul(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds = {});

/// For each element of an output that a back end has computed, how far from it another's may
/// be. `out` is a stack of float64.
void find_error_bounds(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds,
                       expr::Matrices const& out);

}  // namespace transom::reference
