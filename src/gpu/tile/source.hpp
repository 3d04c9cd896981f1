// The text that is compiled for a plan: its constants, and one call into the kernel headers.
#pragma once

#include <string>

#include "arch/architectures.hpp"
#include "gpu/copy/arguments.cuh"
#include "gpu/map/program.hpp"
#include "gpu/tile/tile.cuh"

namespace transom::gpu {

/// The tile has its staging.
std::string kernel_source(kernels::Tile const& tile, arch::GpuLimits const& gpu);
std::string kernel_source(kernels::Tile const& tile, KernelProgram const& body, arch::GpuLimits const& gpu);

std::string kernel_source(kernels::Direct const& direct);

}  // namespace transom::gpu
