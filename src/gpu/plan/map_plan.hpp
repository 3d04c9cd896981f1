// Plans an elementwise expression: a copy's search, over more operands.
#pragma once

#include "gpu/plan/candidates.hpp"
#include "gpu/plan/formula_plan.hpp"

namespace transom::gpu {

/// The boxes worth a look for a nest from `make_formula_nest`. They have runs for the output's layout and two
/// others; an input in yet another gets what runs it gets.
void for_each_map_box(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit);

/// Whether a thread's passes can be unrolled, and compute at most so many words.
bool unrolls(portable::Tile const& tile, int words);

/// A word to each thread, in the output's order. All nests of up to four axes share one kernel.
FormulaPlan plan_generic_map(LoopNest const& nest);

FormulaPlan plan_map(expr::Map const& step, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
