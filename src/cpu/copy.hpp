#pragma once

#include "core/loop_nest.hpp"

namespace transom::cpu {

/// Runs a nest from `make_copy_nest`, whose operands share no byte, and returns when it is done.
void copy(LoopNest const& nest);

}  // namespace transom::cpu
