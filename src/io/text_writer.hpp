// Text is made in pieces of a few bytes and handed on in blocks that stay in the cache.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

namespace transom::io {

/// Takes the next bytes of an output, or throws.
using Sink = std::function<void(std::string_view)>;

class TextWriter {
 public:
  explicit TextWriter(Sink sink) : sink_(std::move(sink)), block_(block_bytes) {}

  void append(std::string_view text) {
    if (text.size() > block_bytes - used_) {
      flush();
      if (text.size() > block_bytes) return sink_(text);
    }
    std::memcpy(block_.data() + used_, text.data(), text.size());
    used_ += text.size();
  }

  void append(char letter) {
    if (used_ == block_bytes) flush();
    block_[used_++] = letter;
  }

  /// Call it at the end: a destructor could not report a full disk.
  void flush() {
    sink_({block_.data(), used_});
    used_ = 0;
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{256} << 10;

  Sink sink_;
  std::vector<char> block_;
  std::size_t used_ = 0;
};

}  // namespace transom::io
