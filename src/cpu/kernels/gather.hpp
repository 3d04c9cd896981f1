// Runs a `GatherPlan`: brings one tile of an operand into the output's order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/pace.hpp"
#include "cpu/plan/gather_plan.hpp"

namespace transom::cpu {

/// `from` and `to` point at the tile's first element. The plan must be made for `vector_bytes()`.
void gather(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background = {});

/// The width of a vector in the instruction set that the kernels run on.
std::int64_t vector_bytes();

}  // namespace transom::cpu
