#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/hip/api.hpp"

namespace transom::gpu::hip {

/// For the current device, which is a `target`. Null if the library does not load.
std::unique_ptr<Blas> start_rocblas(std::filesystem::path const& path, Driver const& driver,
                                    RuntimeApi const& runtime, std::string const& target);

}  // namespace transom::gpu::hip
