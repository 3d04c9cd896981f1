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

/// The orders of the blocks among which a copy chooses.
std::span<GridOrder const> copy_orders(WordNest const& nest);

}  // namespace transom::gpu
