// All that a launcher sees of the runtime: one stream of one GPU, for the length of one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "arch/gpu_limits.hpp"
#include "transom/device.hpp"

namespace transom::gpu {

/// A kernel loaded into one context. It stays valid for as long as that context lives.
struct Kernel {
  void* function = nullptr;
};

struct Launch {
  unsigned blocks = 0;
  unsigned threads = 0;
};

/// While it lives, the right context is current on this thread: the stream's own, else the caller's current
/// one if that is on `device`, else the device's primary. Nothing here waits for the GPU, and all of it can
/// be called while the stream is being captured.
class Queue {
 public:
  Queue(Device device, void* stream);
  ~Queue();
  Queue(Queue const&) = delete;
  Queue& operator=(Queue const&) = delete;

  [[nodiscard]] arch::GpuLimits const& limits() const;

  /// Names the context, and is never reused for another: the key under which to remember a `Kernel`.
  [[nodiscard]] std::uint64_t context_id() const;

  /// The `extern "C"` function `transom_kernel` of `source`, from the memory cache, the disk cache or the
  /// compiler. The source includes the embedded headers by their paths under src/.
  [[nodiscard]] Kernel kernel(std::string const& source) const;

  /// Every kernel takes one struct by value; `argument` points at it.
  void launch(Kernel kernel, Launch launch, void const* argument) const;

  /// A device-to-device `memcpy`.
  void copy_bytes(void* to, void const* from, std::size_t bytes) const;
};

}  // namespace transom::gpu
