// The copy kernels on the emulator. What a GPU has compiled in is a run-time value here, so any plan can run.
#pragma once

#include <cstdint>

#include "gpu/copy/plan.hpp"
#include "gpu/inplace/plan.hpp"
#include "gpu/tile/tile_plan.hpp"

namespace transom::emulator {

/// The plan's operands are in host memory.
void run(gpu::TilePlan const& plan, std::uint64_t seed);
void run(gpu::DirectPlan const& plan, std::uint64_t seed);
void run(gpu::SquareTileSwap const& work, std::uint64_t seed);
void run(gpu::ElementSwap const& work, std::uint64_t seed);

}  // namespace transom::emulator
