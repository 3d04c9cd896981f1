// A stand-in for ROCm's runtime, with a gfx90a and a gfx1030 whose memory is the host's. They run no kernel.
// Under another name it is rocBLAS too.
#pragma once

#include <cstddef>
#include <string>

namespace transom::test {

/// The library's `mock_hip()` gives it.
struct MockHip {
  int version = 60'342'134;
  bool has_pools = true;
  bool are_peers = false;
  bool capturing = false;
  bool is_busy = false;         ///< No event has happened.
  std::string rocblas_kernels;  ///< The folder that rocBLAS has settled on.

  int current_device = 0;
  int last_error = 0;
  int waits = 0;
  int loads = 0;
  std::size_t allocations = 0;  ///< That have not been freed.

  int pools = 0;
  int blas_handles = 0;
  int blas_matmuls = 0;
  int workspace_races = 0;  ///< Matmuls that could run beside an earlier one of the same handle.
  int uses_of_dead_streams = 0;

  // The last launch.
  std::string image;
  int launch_device = -1;
  unsigned threads = 0;
};

}  // namespace transom::test
