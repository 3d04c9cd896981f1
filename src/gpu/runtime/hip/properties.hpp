// What HIP and the kernel's own driver say of a GPU.
#pragma once

#include <span>
#include <string>

#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/hip/runtime_calls.hpp"

namespace transom::gpu::hip {

GpuProperties read_properties(Calls const& api, int device);
GpuUsage read_usage(Calls const& api, int device);

/// Such as "gfx90a", from the bytes of a hipDeviceProp_t of any release. Empty over CUDA.
std::string target_in(std::span<char const> properties);

}  // namespace transom::gpu::hip
