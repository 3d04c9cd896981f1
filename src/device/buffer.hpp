// Memory on any device, for the command, the benchmarks and the tests. Operations use `Scratch` instead.
#pragma once

#include <cstddef>
#include <utility>

#include "transom/device.hpp"

namespace transom::device {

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

}  // namespace transom::device
