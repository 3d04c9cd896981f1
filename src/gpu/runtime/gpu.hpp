// What the process keeps for one GPU, whichever context a call comes in. Each part is made on first use, so
// listing GPUs creates no context and needs no compiler.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "transom/device.hpp"

namespace transom::gpu {

class Gpu {
 public:
  Gpu(Driver const& driver, Device device)
      : driver_(driver), device_(device), properties_(driver.properties(device.index())) {}

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] GpuProperties const& properties() const { return properties_; }

  /// Retained for the life of the process, and again after someone has reset it.
  [[nodiscard]] void* primary_context();

  /// Throws `device_unavailable` if there is no compiler.
  [[nodiscard]] KernelCache& kernel_cache();

  /// The GPU's limits, less what its compiler cannot use. Throws as `kernel_cache` does.
  [[nodiscard]] arch::GpuLimits const& compiler_limits();

  /// Mapping memory takes milliseconds, so the pool keeps up to this much of what calls have used. The driver
  /// takes it back if the process needs it.
  [[nodiscard]] std::int64_t usual_scratch_bytes() const {
    return std::max<std::int64_t>(properties_.memory_bytes / 32, 64 << 20);
  }

  /// Our own, because the default pool's settings and statistics belong to the application. Only for a GPU
  /// that has pools.
  [[nodiscard]] void* scratch_pool(std::uint64_t context_id);

 private:
  Driver const& driver_;
  Device device_;
  GpuProperties properties_;
  std::atomic<void*> primary_context_ = nullptr;

  std::mutex mutex_;
  std::optional<KernelCache> kernel_cache_;
  std::optional<arch::GpuLimits> compiler_limits_;
  void* scratch_pool_ = nullptr;
  std::uint64_t pool_context_id_ = 0;
};

}  // namespace transom::gpu
