// The kernels take their tile as a template argument, which can refer to a variable but not a thread's own.
#pragma once

#include <mutex>

#include "gpu/tile/staging.hpp"

namespace transom::emulator {

inline kernels::Tile current_tile;

/// It stays set while the lock is held.
[[nodiscard]] inline std::unique_lock<std::mutex> set_tile(kernels::Tile const& tile) {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  current_tile = gpu::with_staging(tile);
  return lock;
}

}  // namespace transom::emulator
