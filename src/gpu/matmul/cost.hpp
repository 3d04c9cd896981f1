// How long a matmul's kernels take. The rates are an H100's; on other GPUs only their ratios matter.
#pragma once

#include "gpu/matmul/plan.hpp"

namespace transom::gpu {

/// The rows and columns of the output that one block computes, or one cluster.
struct BlockSides {
  std::int64_t rows;
  std::int64_t columns;
};

[[nodiscard]] BlockSides sides_of(MatmulPlan const& plan);

/// Of one panel's output.
[[nodiscard]] std::int64_t output_tiles(expr::Matmul const& matmul, MatmulPlan const& plan);

/// Limbs take so many products of planes, or else as many as values of full range do.
[[nodiscard]] double matmul_microseconds(expr::Matmul const& matmul, MatmulPlan const& plan,
                                         arch::GpuLimits const& gpu, std::optional<int> pairs = {});
[[nodiscard]] double matmul_microseconds(expr::Matmul const& matmul, ResiduePlan const& plan,
                                         MatmulMethod method, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
