// How each input of an expression reaches the thread that computes with it.
#pragma once

#include "gpu/plan/box.hpp"

namespace transom::gpu {

/// The nest of an expression. Threads are laid over it in the order of its axes, and the inputs that would
/// not then be read in long runs are staged.
WordNest make_formula_nest(LoopNest const& nest);

/// Fills in the walk of an input that is not staged, from the output's.
void follow_output(WordNest const& nest, Box const& box, int operand, portable::Tile& tile);

}  // namespace transom::gpu
