// The grid and block of a textbook kernel, and the text that is compiled for it.
#pragma once

#include <optional>
#include <string>
#include "arch/architectures.hpp"
#include "learn/ladders/ladder.hpp"

namespace transom::ladders {

struct Launch {
  hardware::Dim3 grid;
  hardware::Dim3 block;
};

/// What `--grid` and `--block` ask for.
struct LaunchRequest {
  std::optional<hardware::Dim3> grid;
  std::optional<hardware::Dim3> block;
};

/// Fills in what the request leaves open. Throws `invalid_argument`, saying what would do, for a launch that
/// the GPU would refuse or under which the kernel would miss elements.
Launch plan_launch(Rung const& rung, Problem const& problem, arch::GpuLimits const& gpu,
                   LaunchRequest const& request = {});

std::string kernel_source(RungKernel const& kernel, Problem const& problem, Launch const& launch);

}  // namespace transom::ladders
