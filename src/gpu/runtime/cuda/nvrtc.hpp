// NVRTC as a `Compiler`. It makes a cubin, which the driver loads at once; for a GPU newer than itself it
// makes PTX, which the driver compiles further.
#pragma once

#include <memory>

#include "gpu/runtime/compiler.hpp"
#include "gpu/runtime/cuda/search.hpp"

namespace transom::gpu::cuda {

/// Needs neither a GPU nor a driver: `find_nvrtc()->compile(source, "sm_90")`. Throws `device_unavailable`
/// if none is installed.
std::unique_ptr<Compiler> find_nvrtc(int newest_major = newest_nvrtc);

}  // namespace transom::gpu::cuda
