// Memory for data whose size is not known, or is only claimed. Growing it moves page tables and copies
// nothing, and a page costs no memory until it is written.
#pragma once

#include <cstddef>
#include <limits>

namespace transom::os {

class GrowingMemory {
 public:
  GrowingMemory() = default;
  ~GrowingMemory();
  GrowingMemory(GrowingMemory const&) = delete;
  GrowingMemory& operator=(GrowingMemory const&) = delete;

  /// Starts on a page, and may move when it grows. Null while it is empty.
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Makes room for `bytes`, doubling as far as `most`. New bytes are zero. Throws `out_of_memory`.
  void reserve(std::size_t bytes, std::size_t most = std::numeric_limits<std::size_t>::max());

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace transom::os
