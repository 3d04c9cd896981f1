#pragma once

#include <cstddef>
#include <functional>

#include "expr/ir/program.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::gpu {

/// Queues a reduction. Every element's address is a multiple of its size. `scratch(bytes)` gives memory that
/// is aligned to 16 bytes, for work that is queued during this call.
void reduce(Queue const& queue, expr::Reduction const& step,
            std::function<std::byte*(std::size_t)> const& scratch);

}  // namespace transom::gpu
