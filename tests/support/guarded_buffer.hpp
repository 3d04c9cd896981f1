#pragma once

#include <cstddef>
#include <span>

namespace transom::test {

/// Host memory that touches an unmapped page at one end, so that a stray access there faults. Under
/// AddressSanitizer the spare space at the other end is poisoned too.
class GuardedBuffer {
 public:
  enum class Flush { with_end, with_start };

  explicit GuardedBuffer(std::size_t size, Flush flush = Flush::with_end);
  ~GuardedBuffer();
  GuardedBuffer(GuardedBuffer const&) = delete;
  GuardedBuffer& operator=(GuardedBuffer const&) = delete;

  [[nodiscard]] std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace transom::test
