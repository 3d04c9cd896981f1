#pragma once

#include <filesystem>
#include <memory>

#include "gpu/runtime/blas.hpp"

namespace transom::gpu::cuda {

/// In the current context. Null if the library does not load.
std::unique_ptr<Blas> start_cublas(std::filesystem::path const& path);

}  // namespace transom::gpu::cuda
