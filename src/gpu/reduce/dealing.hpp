// Deals the words of a reducing tile out to its threads, and lays out the exchanges at which they meet.
#pragma once

#include "gpu/reduce/stages.hpp"
#include "gpu/tile/box.hpp"

namespace transom::gpu {

/// The tile for a box, with its threads and its chain. It adds to the nest's staged operands those stores
/// that are not aligned as the threads' words are.
kernels::Tile reducing_tile(WordNest& nest, Stages const& stages, Box const& box, int threads,
                            arch::GpuLimits const& gpu);

/// The axes of the spans that one tile does not cover.
AxisSet crossed_axes(WordNest const& nest, Stages const& stages, Box const& box);

}  // namespace transom::gpu
