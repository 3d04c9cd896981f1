// The bytes of a file or a pipe, in order. What is looked at before it is taken lies in a mapping that grows
// with what has arrived, so memory follows what the input holds and never what its header claims.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/growing_memory.hpp"
#include "os/random_file.hpp"

namespace transom::os {

/// Fills the start of a buffer with an input's next bytes, and returns how many: 0 only at the end.
using Source = std::function<std::size_t(std::span<char>)>;

/// All of an input, in a regular file.
struct StoredInput {
  RandomFile file;
  std::int64_t bytes;

  /// Reads it from the start.
  [[nodiscard]] Source source() const;
};

/// Failures throw `io_failure` or `out_of_memory`.
class InputFile {
 public:
  /// "-" is standard input, from its current position.
  explicit InputFile(std::string const& path);
  explicit InputFile(Source source) : source_(std::move(source)) {}
  explicit InputFile(StoredInput const& stored) : stored_(stored), source_(stored.source()) {}
  ~InputFile();
  InputFile(InputFile const&) = delete;
  InputFile& operator=(InputFile const&) = delete;

  /// For messages: the path, or "standard input".
  [[nodiscard]] std::string const& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Nothing for a pipe.
  [[nodiscard]] std::optional<StoredInput> const& stored() const { return stored_; }

  /// The first `bytes` bytes, or all if there are fewer. A call that reads further moves the earlier views.
  std::string_view first(std::size_t bytes);
  /// Moves the next bytes out of the input, for a reader that keeps little of it in memory. Returns how many,
  /// which is 0 only at the end.
  std::size_t take(std::span<char> to);

 private:
  std::size_t read_some(std::span<char> to);
  [[noreturn]] void fail_with(int error) const;

  std::string name_;
  int descriptor_ = -1;
  bool owns_descriptor_ = false;
  bool at_end_ = false;
  std::optional<StoredInput> stored_;
  Source source_;  ///< In place of the descriptor.
  GrowingMemory arrived_;
  std::size_t begin_ = 0;  ///< What has arrived, and has not been taken, lies between these.
  std::size_t end_ = 0;
};

}  // namespace transom::os
