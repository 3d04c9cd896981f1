// Temporary memory for one operation, had and given back in stream order, so that nothing waits for a GPU.
#pragma once

#include <cstddef>
#include <optional>

#include "device/buffer.hpp"
#include "gpu/runtime/queue.hpp"
#include "transom/device.hpp"
#include "transom/options.hpp"

namespace transom::device {

/// Comes from `options.allocator` if there is one, else from the heap or the GPU's private pool. Work that
/// uses it must be queued on `options.stream` while it lives. Legal while that stream is being captured.
class Scratch {
 public:
  /// Throws `out_of_memory`. `bytes` is not zero.
  Scratch(std::size_t bytes, Device device, Options const& options);
  ~Scratch();
  Scratch(Scratch const&) = delete;
  Scratch& operator=(Scratch const&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::size_t size_;
  Device device_;
  void* stream_;
  Allocator* allocator_;
  Buffer heap_;
  std::optional<gpu::Queue> queue_;
  std::byte* data_ = nullptr;
};

}  // namespace transom::device
