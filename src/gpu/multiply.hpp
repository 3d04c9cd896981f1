#pragma once

#include <cstddef>
#include <functional>

#include "expr/lower/matmul.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::gpu {

/// Queues a matmul, by the vendor's BLAS or our own kernels. The output of 16-bit floats may also be
/// float32. The planes and slices that it asks of `scratch` stay within `scratch_limit`.
void multiply(Queue const& queue, expr::Matmul const& matmul, std::int64_t scratch_limit,
              std::function<std::byte*(std::size_t)> const& scratch);

}  // namespace transom::gpu
