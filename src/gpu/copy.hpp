#pragma once

#include "core/loop_nest.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::gpu {

/// Queues a nest from `make_copy_nest`, whose operands share no byte.
void copy(Queue const& queue, LoopNest const& nest);

}  // namespace transom::gpu
