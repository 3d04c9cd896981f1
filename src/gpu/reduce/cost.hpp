// What a kernel that stores, or has a chain, costs in each shape, and whether a chain is worth having.
#pragma once

#include "gpu/reduce/stages.hpp"
#include "gpu/tile/box.hpp"
#include "gpu/tuning.hpp"

namespace transom::gpu {

/// The bytes that are read and written for each word.
double traffic_of(WordNest const& nest);

/// Whether later stages would repeat so much arithmetic that it, and not memory, could set the pace.
bool repeats_much(Stages const& stages);

/// Whether too few other blocks would be loading while one computes. Prefetching gains up to a fifth there,
/// and elsewhere loses as much.
bool waits_for_memory(WordNest const& nest, Stages const& stages, Box const& box, kernels::Tile const& tile,
                      arch::GpuLimits const& gpu);

/// In plain copies of as many bytes. It does not depend on the number of tiles, so neither does the kernel.
double fusion_cost(WordNest const& nest, Stages const& stages, Box const& box, kernels::Tile const& tile,
                   arch::GpuLimits const& gpu);

/// Whether a chain of that cost, in so many blocks, beats a pass for each stage.
bool beats_passes(WordNest const& nest, Stages const& stages, double cost, std::int64_t blocks,
                  arch::GpuLimits const& gpu);

}  // namespace transom::gpu
