// Runs a `GatherPlan`: brings one tile of an operand into the output's order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/plan/gather_plan.hpp"

namespace transom::cpu {

/// Memory traffic to keep going during a gather. A gather only computes, on data that is already in cache,
/// and a core looks too few instructions ahead to overlap that with the fetching and writing of other tiles.
/// So the kernels call `advance` after each kilobyte or so, with the number of bytes they have produced.
struct Background {
  void (*advance)(void* state, std::int64_t bytes) = [](void*, std::int64_t) {};
  void* state = nullptr;
};

/// `from` and `to` point at the tile's first element. The plan must be made for `vector_bytes()`.
void gather(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background = {});

/// The width of a vector in the instruction set that the kernels run on.
std::int64_t vector_bytes();

}  // namespace transom::cpu
