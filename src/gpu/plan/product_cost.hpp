// How long a product's kernels take. The rates are an H100's; on other GPUs only their ratios matter.
#pragma once

#include "gpu/plan/product_plan.hpp"

namespace transom::gpu {

/// The rows and columns of the output that one block computes, or one cluster.
struct BlockSides {
  std::int64_t rows;
  std::int64_t columns;
};

[[nodiscard]] BlockSides sides_of(ProductPlan const& plan);

/// Of one panel's output.
[[nodiscard]] std::int64_t output_tiles(expr::Product const& product, ProductPlan const& plan);

[[nodiscard]] double product_microseconds(expr::Product const& product, ProductPlan const& plan,
                                          arch::GpuLimits const& gpu);

}  // namespace transom::gpu
