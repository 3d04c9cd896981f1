#pragma once

#include "expr/backend.hpp"
#include "ops/temporaries.hpp"

namespace transom::ops {

/// Brings a product into the form that back ends take, and runs it as if its inputs were read first. `out`
/// has at least two axes. The inputs broadcast to its batch, and to `terms` on their inner axis.
void run_product(expr::Backend& backend, Temporaries& temporaries, View const& out, ConstView const& a,
                 ConstView const& b, std::int64_t terms);

}  // namespace transom::ops
