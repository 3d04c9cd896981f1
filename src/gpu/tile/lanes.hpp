#pragma once

#include "arch/architectures.hpp"
#include "gpu/tile/tile.cuh"

namespace transom::gpu {

/// Lays so many threads over each operand's rows, in the pattern that takes the fewest instructions.
void set_threads(kernels::Tile& tile, int threads, int warp_size);

/// Of `access_bytes` each, from one input, for one tile.
int loads_per_thread(kernels::Tile const& tile, int operand);

int live_passes(kernels::Tile const& tile);

/// That a thread needs to keep all its loads in flight.
int loading_registers(kernels::Tile const& tile);

/// The blocks that one multiprocessor can hold, if each thread gets the registers to keep all its loads in
/// flight. The compiler is told this; left alone, it saves registers by waiting for some loads first.
int resident_blocks(kernels::Tile const& tile, arch::GpuLimits const& gpu, int program_registers = 0);

}  // namespace transom::gpu
