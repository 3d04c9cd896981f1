// The next part of an input that may be far larger than memory.
#pragma once

#include <memory>
#include <string_view>

#include "os/input_file.hpp"

namespace transom::io {

using os::Source;

/// Gives `bytes`, which must outlive it.
Source source_of(std::string_view bytes);

/// UTF-16 that a byte order mark announces becomes UTF-8. Every other encoding in use extends ASCII, and is
/// left as it is. A byte order mark is dropped, and so is the Ctrl-Z of DOS.
class TextWindow {
 public:
  explicit TextWindow(Source source);

  struct Text {
    std::string_view bytes;
    bool is_last;  ///< Nothing follows it.
  };
  /// The next `bytes` that have not been consumed, or else all that are left. This moves the earlier views.
  Text fill(std::size_t bytes);
  void consume(std::size_t bytes) { begin_ += bytes; }
  /// Leaves the earlier views where they are until it is called again, by going on in a second buffer.
  void keep_views();

 private:
  [[nodiscard]] char* buffer() const { return reinterpret_cast<char*>(memory_->data()); }

  Source source_;
  std::unique_ptr<os::GrowingMemory> memory_ = std::make_unique<os::GrowingMemory>();
  std::unique_ptr<os::GrowingMemory> kept_ = std::make_unique<os::GrowingMemory>();
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool is_last_ = false;
};

}  // namespace transom::io
