// The planner: a pure function from a loop nest and a description of the GPU to the launches that copy it.
#pragma once

#include <variant>
#include <vector>

#include "gpu/plan/direct_plan.hpp"
#include "gpu/plan/tile_plan.hpp"

namespace transom::gpu {

using CopyPlan = std::variant<DirectPlan, TilePlan>;

/// One launch, but for a direct copy of more words than its kernel can count.
std::vector<CopyPlan> plan_copy(LoopNest const& nest, arch::GpuLimits const& gpu);

/// The best order of the blocks for a tile, and the launch that follows.
std::optional<TilePlan> plan_in_best_order(WordNest const& nest, Box const& box, portable::Tile const& tile);

}  // namespace transom::gpu
