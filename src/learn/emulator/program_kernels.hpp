#pragma once

#include <cstdint>

#include "gpu/map/plan.hpp"
#include "gpu/map/program.hpp"

namespace transom::emulator {

/// Runs the fused or the reducing kernel on host memory. The program is interpreted, through the same
/// functions that its generated source calls.
void run(gpu::ProgramPlan const& plan, gpu::KernelProgram const& body, std::uint64_t seed);

}  // namespace transom::emulator
