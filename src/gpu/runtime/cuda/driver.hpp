// The adapter over CUDA's driver API.
#pragma once

#include <memory>
#include <string>

#include "gpu/runtime/driver.hpp"

namespace transom::gpu::cuda {

/// Loads and initialises the driver. Throws `device_unavailable` with the reason: no library, a driver older
/// than CUDA 12, no GPU.
std::unique_ptr<Driver> start_driver(std::string const& library_name = "libcuda.so.1");

}  // namespace transom::gpu::cuda
