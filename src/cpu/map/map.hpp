// Elementwise programs on the CPU.
#pragma once

#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// Returns when it is done. Elements may have any alignment.
void map(expr::Map const& step);

/// The same under a tuning of the caller's choice, however small the nest is.
void map(expr::Map const& step, Tuning const& tuning);

}  // namespace transom::cpu
