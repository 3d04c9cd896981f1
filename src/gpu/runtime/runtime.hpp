// One vendor's driver, its GPUs, and the contexts that calls have come in. It starts with the first GPU call
// and is never destroyed, so that static destructors and threads still running at exit can use it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/gpu.hpp"
#include "gpu/runtime/loaded_kernels.hpp"
#include "transom/device.hpp"

namespace transom::gpu {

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
