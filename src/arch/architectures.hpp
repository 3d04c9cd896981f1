// The table behind `hardware::architecture`, and what the planner may know about a GPU. It is plain data, so
// that plans can be made and tested with no GPU.
#pragma once

#include <string>
#include <vector>
#include "transom/hardware.hpp"

namespace transom::arch {

/// NVIDIA's and then AMD's, oldest first.
std::vector<hardware::Architecture> known_architectures();

/// The newest in the table that is no newer than `capability` (90 for 9.0), under the name of the one asked
/// for. So it never fails on a GPU that came after the table.
hardware::Architecture nearest_cuda_architecture(int capability);

/// The same for a target such as "gfx90a".
hardware::Architecture nearest_amd_architecture(std::string const& target);

/// How many multiprocessors a large GPU of that architecture has.
int typical_multiprocessors(hardware::Architecture const& architecture);

/// Which threads multiply bytes together: a warp with `mma.sync`, or as well four warps with `wgmma`.
enum class TensorCores { none, warp, warpgroup };

/// One GPU: its architecture, and what that leaves open.
struct GpuLimits : hardware::Architecture {
  std::string target;  ///< As the compiler names it, such as "sm_90".
  int multiprocessors = 0;
  TensorCores tensor_cores = TensorCores::none;
  bool has_clusters = false;       ///< Of blocks.
  bool overlaps_launches = false;  ///< That takes a recent driver too.
};

/// A large GPU of that architecture.
GpuLimits limits_of(hardware::Architecture const& architecture);

/// An H100 SXM.
GpuLimits h100();

}  // namespace transom::arch
