// All that a launcher sees of the runtime: one stream of one GPU, for the length of one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "arch/architectures.hpp"
#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/kernel_call.hpp"
#include "gpu/runtime/loaded_kernels.hpp"
#include "transom/device.hpp"

namespace transom::gpu {

struct Context;

/// While it lives, the right context is current on this thread: the stream's own, else the caller's current
/// one if that is on `device`, else the device's primary. Nothing here waits for the GPU, and all of it can
/// be called while the stream is being captured, but for scratch on a GPU with no memory pools.
class Queue {
 public:
  Queue(Device device, void* stream);
  ~Queue();
  Queue(Queue const&) = delete;
  Queue& operator=(Queue const&) = delete;

  [[nodiscard]] Device device() const;
  [[nodiscard]] arch::GpuLimits const& limits() const;
  /// Less what the compiler cannot use. Throws `device_unavailable` if there is none.
  [[nodiscard]] arch::GpuLimits const& compiler_limits() const;

  /// Names the context, and is never reused for another: the key under which to remember a `Kernel`.
  [[nodiscard]] std::uint64_t context_id() const;

  /// From the memory cache, the disk cache or the compiler. The kernel is the `extern "C"` function with the
  /// source's first name that begins `transom_`. The source includes the embedded headers by their paths
  /// under src/.
  [[nodiscard]] Kernel kernel(KernelCall const& call) const;

  /// The same for several, which compile at the same time.
  [[nodiscard]] std::vector<Kernel> kernels(std::span<KernelCall const> calls) const;
  [[nodiscard]] Kernel kernel(std::string const& source) const;

  /// Every kernel takes one struct by value; `argument` points at it.
  void launch(Kernel const& kernel, LaunchShape launch, void const* argument) const;

  /// A device-to-device `memcpy`.
  void copy_bytes(void* to, void const* from, std::size_t bytes) const;

  /// The vendor's BLAS, started if need be. Null if there is none, or it would have to start during a
  /// capture.
  [[nodiscard]] Blas const* blas() const;

  /// What the private pool keeps between calls, and so the most scratch that a matmul takes unasked.
  [[nodiscard]] std::int64_t usual_scratch_bytes() const;

  /// Throws `invalid_argument` if the GPU cannot reach `pointer`, since a kernel that faults takes its whole
  /// context with it. `what` begins the message, such as "copy: the input".
  void check_pointer(void const* pointer, char const* what) const;
  [[nodiscard]] bool can_reach(void const* pointer) const;

  /// From the GPU's private pool, for work queued between these two calls. Null if the GPU is full. With
  /// no pool it is plain memory, and freeing that waits for the stream.
  [[nodiscard]] void* allocate_scratch(std::size_t bytes) const;
  void free_scratch(void* memory) const noexcept;

  [[nodiscard]] void* stream() const { return stream_; }

  /// For what only the device layer does: plain allocation, events and waiting.
  [[nodiscard]] Driver const& driver() const { return *driver_; }

 private:
  Driver const* driver_ = nullptr;
  Context* context_ = nullptr;
  void* stream_;
  bool pushed_ = false;
};

/// The library that multiplies floats on a GPU, if one is installed. It starts no context.
std::optional<std::string> blas_description(Device device);

}  // namespace transom::gpu
