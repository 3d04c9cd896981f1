#pragma once

#include "expr/lower/backend.hpp"
#include "expr/lower/steps.hpp"

namespace transom::exec {

/// Only the last step writes `out`, so whatever fails for lack of memory leaves it as it was.
void run_plan(expr::Backend& backend, expr::Steps const& plan, View const& out);

}  // namespace transom::exec
