// Explains Transom's own kernels, by running an operation on a back end that launches nothing.
#pragma once

#include "learn/explain/explanation.hpp"
#include "transom/expression.hpp"

namespace transom::explain {

/// The operands are arrays at the phantoms from 1 on.
Explanation explain_expression(Expression const& expression, std::span<Operand const> operands,
                               Options const& options, Inspector& inspector);

}  // namespace transom::explain
