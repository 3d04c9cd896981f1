// Reductions on the CPU.
#pragma once

#include "cpu/tile/task.hpp"
#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// The order in which values are combined depends on neither the number of threads nor the operands'
/// addresses. The step's scalars are not looked at.
Task plan_reduction(expr::Reduction const& step);
Task plan_reduction(expr::Reduction const& step, Tuning const& tuning);

/// Plans it and runs it.
void reduce(expr::Reduction const& step, ScratchSource const& scratch);

/// The same under a tuning of the caller's choice. The order does depend on its `tasks` and its tiles.
void reduce(expr::Reduction const& step, ScratchSource const& scratch, Tuning const& tuning);

}  // namespace transom::cpu
