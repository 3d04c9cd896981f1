#pragma once

#include <span>

#include "expr/backend.hpp"
#include "expr/plan.hpp"
#include "ops/temporaries.hpp"

namespace transom::ops {

/// Runs `step` as if its inputs were read first, wherever they and `out` lie and however they are aligned.
/// All the scratch is had before `out` is written. An input may be replaced by a copy of itself.
void run_step(expr::Backend& backend, Temporaries& temporaries, expr::Step const& step, View const& out,
              std::span<ConstView> inputs);

}  // namespace transom::ops
