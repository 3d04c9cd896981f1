// What the models of shared and of global memory have in common.
#pragma once

#include <bit>
#include <cstdint>

#include "os/fail.hpp"
#include "transom/hardware.hpp"

namespace transom::arch {

constexpr std::uint64_t first_lanes(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// The lanes that take part. Throws for a request or a GPU that is not modelled.
inline std::uint64_t checked_lanes(hardware::Architecture const& gpu, hardware::Request const& request) {
  if (gpu.vendor == hardware::Vendor::nvidia && gpu.version < 50) {
    fail(ErrorCode::invalid_argument,
         "memory accesses are modelled for compute capability 5.0 and later and for AMD, not for {}",
         gpu.name);
  }
  if (request.bytes > 16 || !std::has_single_bit(static_cast<unsigned>(request.bytes)) || request.bytes < 1) {
    fail(ErrorCode::invalid_argument, "a lane moves 1, 2, 4, 8 or 16 bytes, not {}", request.bytes);
  }
  if ((gpu.warp_size != 32 && gpu.warp_size != 64) || (gpu.banks != 32 && gpu.banks != 64) ||
      gpu.sector_bytes < 16 || !std::has_single_bit(static_cast<unsigned>(gpu.sector_bytes))) {
    fail(ErrorCode::invalid_argument,
         "'{}' must have 32 or 64 lanes and banks, and a sector that is a power of two from 16", gpu.name);
  }
  return request.active & first_lanes(gpu.warp_size);
}

/// Wavefronts of shared memory, or sectors of global memory.
struct Units {
  int taken;
  int fewest;
};

Units units_of(hardware::Architecture const& gpu, hardware::Request const& request, bool is_shared,
               bool is_atomic);

}  // namespace transom::arch
