#pragma once

#include "expr/lower/backend.hpp"
#include "expr/lower/temporaries.hpp"

namespace transom::exec {

/// Brings a matmul into the form that back ends take, and runs it as if its inputs were read first. `out`
/// has at least two axes. The inputs broadcast to its batch, and to `terms` on their inner axis.
void run_matmul(expr::Backend& backend, expr::Temporaries& temporaries, View const& out, ConstView const& a,
                ConstView const& b, std::int64_t terms);

}  // namespace transom::exec
