// Puts the planner's choices into words.
#pragma once

#include <string>

#include "gpu/copy/plan.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/map/program.hpp"
#include "gpu/matmul/plan.hpp"

namespace transom::explain {

std::string reason_for(gpu::DirectPlan const& plan, LoopNest const& nest);
std::string reason_for(gpu::ProgramPlan const& plan, gpu::KernelProgram const& body);
std::string reason_for(expr::Matmul const& matmul, gpu::MatmulPlan const& plan, arch::GpuLimits const& gpu,
                       std::int64_t scratch_limit);

std::string describe_box(kernels::Tile const& tile);
std::string describe_walk(kernels::Tile const& tile, int operand);

/// How the tensor cores' operands reach them, which no thread's own accesses show.
std::string describe_plane_traffic(hardware::Architecture const& gpu);

}  // namespace transom::explain
