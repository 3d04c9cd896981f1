// Lays the inputs' tiles out in shared memory, with as few bank conflicts as padding can give. It counts the
// conflicts by running warps through the kernel's own index maps.
#pragma once

#include "gpu/tile/tile.cuh"

namespace transom::gpu {

/// Shared-memory cycles for one pass of a warp.
struct BankCycles {
  double staging;    ///< To store what was loaded.
  double gathering;  ///< To collect what will be written.
};

/// Conflicts depend on strides and extents that the kernel only learns at run time. So this draws `samples`
/// of them, always the same ones, and gives the root mean square, which leans towards the bad cases.
BankCycles bank_cycles(kernels::Tile const& tile, int operand, int samples);

/// The most shared memory that `with_staging` will use.
int max_shared_bytes(kernels::Tile const& tile);

/// Fills in `staging`, and raises `shared_bytes` to fit. It tries some dozens of layouts, and so costs more
/// than the rest of planning; but it depends on the tile alone, and runs once for each kernel.
kernels::Tile with_staging(kernels::Tile tile);

}  // namespace transom::gpu
