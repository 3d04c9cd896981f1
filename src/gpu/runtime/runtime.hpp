// What the process keeps for each vendor's driver, each GPU and each context.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/runtime/loaded_kernels.hpp"
#include "transom/device.hpp"

namespace transom::gpu {

/// What is kept for one GPU, whichever context a call comes in. Each part is made on first use, so listing
/// GPUs creates no context and needs no compiler.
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

/// What belongs to one life of one context. The driver frees the kernels with it.
struct Context {
  explicit Context(Driver const& driver) : kernels(driver) {}

  std::uint64_t id = 0;
  void* handle = nullptr;
  Gpu* gpu = nullptr;
  LoadedKernels kernels;
  std::mutex blas_mutex;
  std::optional<std::unique_ptr<Blas>> blas;  ///< Empty until it has been looked for.
};

/// One vendor's driver, its GPUs, and the contexts that calls have come in. It starts with the first GPU call
/// and is never destroyed, so that static destructors and threads still running at exit can use it.
class Runtime {
 public:
  /// Throws `device_unavailable`, whose message is the reason alone.
  static Runtime& of(Device::Kind kind);
  /// Also checks that the device exists, and names it in the message.
  static Runtime& of(Device device);

  Runtime(std::unique_ptr<Driver> driver, Device::Kind kind);

  [[nodiscard]] Driver const& driver() const { return *driver_; }
  [[nodiscard]] int gpu_count() const { return static_cast<int>(gpus_.size()); }
  [[nodiscard]] Gpu& gpu(int index) { return gpus_[index]; }

  /// The stream's own context, else `current` if that is alive and on that GPU, else the GPU's primary.
  [[nodiscard]] Context& choose_context(int index, void* stream, void* current);

 private:
  /// Null if the handle is null or its context is dead.
  Context* find_context(void* handle);

  std::unique_ptr<Driver> driver_;
  std::deque<Gpu> gpus_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Context> contexts_;
};

}  // namespace transom::gpu
