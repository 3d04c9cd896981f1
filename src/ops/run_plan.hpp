#pragma once

#include "expr/backend.hpp"
#include "expr/plan.hpp"

namespace transom::ops {

/// Only the last step writes `out`, so whatever fails for lack of memory leaves it as it was.
void run_plan(expr::Backend& backend, expr::Plan const& plan, View const& out);

}  // namespace transom::ops
