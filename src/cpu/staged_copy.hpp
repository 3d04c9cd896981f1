// A large copy is a pipeline three tiles deep on each thread: while one tile is gathered into a stage, the
// next is being fetched from memory and the one before is being written out of a second stage.
#pragma once

#include "core/loop_nest.hpp"
#include "cpu/plan/tuning.hpp"

namespace transom::cpu {

void copy_staged(LoopNest const& nest, Tuning const& tuning);

}  // namespace transom::cpu
