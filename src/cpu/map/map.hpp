// Elementwise programs on the CPU.
#pragma once

#include "cpu/tile/task.hpp"
#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// Elements may have any alignment. The step's scalars are not looked at.
Task plan_map(expr::Map const& step);
Task plan_map(expr::Map const& step, Tuning const& tuning);

/// Plans it and runs it.
void map(expr::Map const& step);

/// The same under a tuning of the caller's choice, however small the nest is.
void map(expr::Map const& step, Tuning const& tuning);

}  // namespace transom::cpu
