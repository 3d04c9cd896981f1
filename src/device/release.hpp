// Giving a GPU handle back from a destructor, which may run when the driver can no longer be called.
#pragma once

#include <exception>

#include "gpu/runtime/queue.hpp"

namespace transom::device {

using Release = void (gpu::Driver::*)(void*) const noexcept;

/// False if there was nothing to do: no handle, or no driver, as at exit or in a forked child.
inline bool release(Device device, void* handle, Release how) noexcept {
  if (handle == nullptr) return false;
  try {
    gpu::Queue const queue(device, nullptr);
    (queue.driver().*how)(handle);
    return true;
  } catch (std::exception const&) {
    return false;
  }
}

}  // namespace transom::device
