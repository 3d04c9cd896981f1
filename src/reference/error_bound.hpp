// How each operation passes on the error bound of its arguments, and what it adds of its own.
#pragma once

#include "reference/estimate.hpp"

namespace transom::reference {

/// An operation of one or two arguments that has been computed, but for the error bound of its result.
struct Computed {
  Op op;
  Type argument_type;
  Type type;
  Estimate a;
  Estimate b;  ///< `a` again, if there is just one.
  Value result;
};
[[nodiscard]] double error_bound_of(Computed const& step);

}  // namespace transom::reference
