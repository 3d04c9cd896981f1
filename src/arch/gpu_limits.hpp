// What the planner may know about a GPU. Plain data, so that plans can be made and tested with no GPU.
#pragma once

#include <string>

namespace transom::arch {

/// Which threads multiply bytes together: a warp with `mma.sync`, or as well four warps with `wgmma`.
enum class TensorCores { none, warp, warpgroup };

struct GpuLimits {
  std::string target;  ///< As the compiler names it, such as "sm_90".
  int multiprocessors = 0;
  int warp_size = 0;
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;  ///< Without opting in to more.
  int shared_bytes_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  TensorCores tensor_cores = TensorCores::none;
};

/// An H100 SXM.
inline GpuLimits h100() {
  return {.target = "sm_90",
          .multiprocessors = 132,
          .warp_size = 32,
          .max_threads_per_block = 1024,
          .max_threads_per_multiprocessor = 2048,
          .shared_bytes_per_block = 48 * 1024,
          .shared_bytes_per_multiprocessor = 228 * 1024,
          .registers_per_multiprocessor = 65536,
          .tensor_cores = TensorCores::warpgroup};
}

}  // namespace transom::arch
