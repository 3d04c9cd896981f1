#pragma once

#include "core/permutation.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::gpu {

void transpose_squares(Queue const& queue, Squares const& squares);

/// Only gets its kernels, so that `transpose_squares` cannot then fail for want of a compiler.
void prepare(Queue const& queue, Squares const& squares);

}  // namespace transom::gpu
