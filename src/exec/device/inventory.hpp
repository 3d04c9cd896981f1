// What this machine has to compute on, and why a back end is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/architectures.hpp"
#include "transom/device.hpp"

namespace transom::device {

struct DeviceInfo {
  Device device;
  std::string name;          ///< "NVIDIA H100 80GB HBM3", or the processor's model.
  std::string architecture;  ///< "sm_90", "x86_64".
  std::int64_t memory_bytes = 0;
  std::optional<std::int64_t> free_memory_bytes = std::nullopt;
  int multiprocessors = 0;  ///< For the CPU, the logical processors that this process may run on.
  /// The busy fraction, 0 to 1: a GPU's from NVML if that is installed, the CPU's from the load average.
  std::optional<double> load = std::nullopt;
  std::optional<arch::GpuLimits> limits = std::nullopt;  ///< GPUs only.
};

struct BackEnd {
  Device::Kind kind = Device::Kind::cpu;
  std::string name;  ///< "cpu", "cuda", "hip".
  /// Why it cannot be used and what to do about it; empty if it can. GPUs that lack only a compiler are
  /// still listed.
  std::string why_absent = {};
  std::string driver = {};    ///< The newest CUDA that the driver supports, such as "13.0".
  std::string compiler = {};  ///< The path of the kernel compiler's library.
  std::vector<DeviceInfo> devices = {};
};

/// One back end. Asking for the CPU's starts no driver.
BackEnd back_end(Device::Kind kind);

/// cpu, cuda and hip, in that order.
std::vector<BackEnd> back_ends();

/// Throws `device_unavailable` if there is no such device.
DeviceInfo describe(Device device);

}  // namespace transom::device
