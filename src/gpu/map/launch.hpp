// The launch of a kernel that runs a program: a map, a fusion, or a round of a reduction.
#pragma once

#include "gpu/map/plan.hpp"
#include "gpu/map/program.hpp"
#include "gpu/runtime/kernel_call.hpp"

namespace transom::gpu {

struct ProgramLaunch {
  /// Numbers the program's scalars from 0, and puts their present `values` in the arguments.
  ProgramLaunch(ProgramPlan const& chosen, KernelProgram computed, std::span<math::Value const> values);

  ProgramPlan plan;
  KernelProgram body;
  std::vector<int> scalars;  ///< Which of the values each is.
};

/// The tile has its staging.
std::string kernel_source(kernels::Tile const& tile, KernelProgram const& body, arch::GpuLimits const& gpu);

KernelCall kernel_call(ProgramLaunch const& launch, arch::GpuLimits const& gpu);

struct IndicesLaunch {
  kernels::IndicesArguments arguments;
};

KernelCall kernel_call(IndicesLaunch const& launch, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
