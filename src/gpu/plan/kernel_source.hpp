// The text that is compiled for a plan: its constants, and one call into the kernel headers.
#pragma once

#include <string>

#include "arch/gpu_limits.hpp"
#include "gpu/plan/formula.hpp"
#include "portable/direct.hpp"
#include "portable/tile.hpp"

namespace transom::gpu {

/// The tile has its staging.
std::string kernel_source(portable::Tile const& tile, arch::GpuLimits const& gpu);
std::string kernel_source(portable::Tile const& tile, Formula const& formula, arch::GpuLimits const& gpu);

std::string kernel_source(portable::Direct const& direct);

}  // namespace transom::gpu
