#pragma once

#include "expr/ir/program.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::gpu {

/// Queues an elementwise step. Every element's address is a multiple of its size.
void map(Queue const& queue, expr::Map const& step);

}  // namespace transom::gpu
