#pragma once

#include "expr/lower/backend.hpp"
#include "transom/expression.hpp"

namespace transom::exec {

/// `transom::evaluate` on a back end of the caller's choice, which can reach every view's memory and supplies
/// the scratch. Of the options, only `dtype` counts.
void evaluate_with(expr::Backend& backend, View const& out, Expression const& expression, Operands operands,
                   Options const& options = {});

/// What the output of `matmul` must be. It throws what that would for these operands.
Expression::Result matmul_result(ConstView const& a, ConstView const& b, Options const& options);

}  // namespace transom::exec
