// A GPU's load and free memory from NVML, which needs no context and sees every process's work.
#pragma once

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/driver.hpp"

namespace transom::gpu::cuda {

/// NVML numbers GPUs in its own order and ignores $CUDA_VISIBLE_DEVICES, so a GPU is named by its UUID.
/// What NVML cannot tell, or all of it if NVML is absent, is left empty.
GpuUsage read_usage(Uuid const& uuid);

}  // namespace transom::gpu::cuda
