// The tiles among which the planner chooses for a copy.
#pragma once

#include <functional>

#include "arch/gpu_limits.hpp"
#include "gpu/plan/box.hpp"

namespace transom::gpu {

/// The tile has its threads, and fits the GPU.
using TileVisitor = std::function<void(Box const&, portable::Tile const&)>;

/// Whether this is a transpose of a matrix with no short side, and elements of up to 32 bytes. Programs meet
/// those in endless shapes, so they choose from a fixed menu: one dtype can need at most 16 kernels.
bool takes_matrix_menu(WordNest const& nest);

/// That menu; or else every box of a sensible size, each with a few numbers of threads.
void for_each_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit);

}  // namespace transom::gpu
