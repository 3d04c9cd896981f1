// Memory on any device: buffers, an operation's scratch, and results that another library will own.
#pragma once

#include <cstddef>
#include <forward_list>
#include <optional>
#include <utility>
#include "gpu/runtime/queue.hpp"
#include "transom/device.hpp"
#include "transom/options.hpp"

namespace transom::device {

/// Throws `out_of_memory`. `purpose` completes "cannot allocate 2.0 GiB", such as " of scratch".
[[noreturn]] void fail_to_allocate(std::size_t bytes, char const* purpose, Device device, void* stream);

/// Uninitialised bytes, aligned to at least 64. A large host buffer starts on a page and asks for huge
/// pages, as NumPy's do. Allocating or freeing on a GPU may wait for it.
class Buffer {
 public:
  Buffer() = default;
  /// Throws `out_of_memory`, naming what was asked for and what is free.
  explicit Buffer(std::size_t bytes, Device device = {});
  ~Buffer();
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  /// Null if the buffer is empty.
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Device device() const { return device_; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(device_, other.device_);
  }

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  Device device_;
};

/// Temporary memory for one operation, allocated and freed in stream order, so that nothing waits for a GPU.
/// It comes from `options.allocator` if there is one, else from the heap or the GPU's private pool. Work that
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

/// A `ScratchSource` whose blocks all last as long as it does.
class ScratchBlocks {
 public:
  ScratchBlocks(Device device, Options const& options) : device_(device), options_(options) {}

  /// What plans count on. Our own memory has it, and an `Allocator` that gives less is asked again, for more
  /// bytes.
  static constexpr std::size_t alignment_on(Device device) { return device == Device::cpu() ? 16 : 256; }

  std::byte* operator()(std::size_t bytes);

 private:
  Device device_;
  Options const& options_;
  std::forward_list<Scratch> blocks_;
};

/// Memory for a result that another library will own, and use on streams that we never learn of. On a GPU it
/// comes from the private pool, for work on the default stream, since a plain allocation takes longer than
/// filling it does. Freeing it waits for the whole GPU.
class LentMemory {
 public:
  /// Throws `out_of_memory`.
  LentMemory(std::size_t bytes, Device device);
  ~LentMemory();
  LentMemory(LentMemory const&) = delete;
  LentMemory& operator=(LentMemory const&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  Device device_;
  Buffer heap_;
  std::byte* data_ = nullptr;
};

}  // namespace transom::device
