#pragma once

#include <optional>
#include <string>

#include "transom/device.hpp"

namespace transom::gpu {

/// The library that multiplies floats on a GPU, if one is installed. It starts no context.
std::optional<std::string> blas_description(Device device);

}  // namespace transom::gpu
