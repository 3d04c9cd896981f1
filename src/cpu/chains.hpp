// Finds the runs of a routine's steps that can be chains.
#pragma once

#include "cpu/routine.hpp"

namespace transom::cpu {

/// Sets the `chain` of each step that begins one. The steps must have their final slots.
void find_chains(Routine& routine);

}  // namespace transom::cpu
