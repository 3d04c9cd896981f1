// Runs a rung on a GPU, on the CPU or on the emulator, or explains what it would do on a GPU.
#pragma once

#include <functional>
#include <optional>
#include "learn/explain/explanation.hpp"
#include "learn/ladders/launch.hpp"

namespace transom::ladders {

/// Where the rungs that are for a GPU run.
struct Venue {
  std::optional<Device> gpu;  ///< With none, the emulator stands in for one with these limits.
  arch::GpuLimits limits;

  /// Where a rung's arrays must be.
  [[nodiscard]] Device memory_for(Rung const& rung) const {
    return rung.is_for_cpu() ? Device::cpu() : gpu.value_or(Device::cpu());
  }
  [[nodiscard]] bool emulates(Rung const& rung) const {
    return !gpu && !rung.is_for_cpu() && rung.kind != Rung::Kind::memcpy;
  }
};

/// Compiles the rung if need be. Each call of what it returns computes the whole result, which is not empty;
/// on a GPU it only queues that, on the default stream.
std::function<void()> prepare(Rung const& rung, Problem const& problem, Venue const& venue,
                              LaunchRequest const& request = {});

/// One launch of a textbook kernel on the emulator.
void emulate(RungKernel const& kernel, Problem const& problem, Launch const& launch, unsigned shared_bytes);

/// What a block of it declares.
unsigned shared_bytes_of(RungKernel const& kernel, Problem const& problem);

/// The rung is a textbook kernel, or `transom`. The problem's addresses do not matter.
explain::Explanation explain_rung(Rung const& rung, Problem problem, explain::Inspector& inspector,
                                  LaunchRequest const& request = {});

}  // namespace transom::ladders
