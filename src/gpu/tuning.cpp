#include "gpu/tuning.hpp"

namespace transom::gpu {

Tuning const& tuning_for(arch::GpuLimits const& gpu) {
  return gpu.target == "sm_90" && gpu.l2_bytes > 50 << 20 ? h200_tuning : h100_tuning;
}

}  // namespace transom::gpu
