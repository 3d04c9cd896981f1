// Checks the result of an expression against the reference, for --verify and the benchmarks.
#pragma once

#include <cstdint>
#include <string>

#include "transom/expression.hpp"

namespace transom::reference {

struct Verdict {
  std::int64_t wrong = 0;
  /// Elements that could be anything, such as a quotient by a sum that cancels to within its rounding error.
  std::int64_t undecided = 0;
  /// Such as "element (2, 3) is 5, but should be 4.5 to within 1e-06". Empty if none is wrong.
  std::string example;
  /// False if a large matmul was found wrong: the search ends there, so more may be.
  bool counted_all = true;
};

/// Where Transom promises bits, they must be equal, but for those of a NaN. Elsewhere each element may be off
/// by as much as the permitted error of each step can have grown to on these very operands. A large
/// matmul is checked with random vectors: see freivalds.hpp.
///
/// All the views are in host memory, and `result` shares none with an operand. It allocates only the
/// expression's own temporaries. Throws what `evaluate` would.
[[nodiscard]] Verdict verify(ConstView const& result, Expression const& expression, Operands operands,
                             Options const& options = {}, std::size_t which = 0);

}  // namespace transom::reference
