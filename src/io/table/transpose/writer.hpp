// Where merged runs go: into a longer run, or out as text. Either way one block is written while the next is
// made.
#pragma once

#include <array>
#include <cstring>
#include <future>
#include <utility>

#include "exec/device/memory.hpp"
#include "io/table/transpose/runs.hpp"
#include "io/text_writer.hpp"

namespace transom::tables {

class BlockWriter {
 public:
  /// The sink is called on another thread, and may change the block.
  BlockWriter(std::function<void(std::span<char>)> sink, std::size_t block_bytes);

  void append(std::string_view bytes) {
    if (bytes.size() > static_cast<std::size_t>(end_ - next_)) [[unlikely]]
      return append_across_blocks(bytes);
    std::memcpy(std::exchange(next_, next_ + bytes.size()), bytes.data(), bytes.size());
  }

  /// That of the last `append`, which was not empty.
  [[nodiscard]] char& last_byte() { return next_[-1]; }
  [[nodiscard]] std::int64_t bytes() const { return handed_over_ + (next_ - begin()); }

  /// Call it at the end: a destructor could not report a full disk.
  void finish();

 private:
  [[nodiscard]] char* begin() const { return reinterpret_cast<char*>(making_.data()); }
  void append_across_blocks(std::string_view bytes);
  void hand_over();

  std::function<void(std::span<char>)> sink_;
  device::Buffer making_;
  device::Buffer writing_;
  char* next_;
  char* end_;
  std::int64_t handed_over_ = 0;
  std::future<void> written_;  ///< Last, so that it is waited for before the blocks go.
};

/// Writes each column as one of a run.
class RunWriter {
 public:
  explicit RunWriter(BlockWriter& out) : out_(out) {}

  void begin_column(std::uint64_t length) {
    std::array<char, most_length_bytes> bytes{};
    out_.append({bytes.data(), put_length(bytes.data(), length)});
  }
  void append(std::string_view cells) { out_.append(cells); }
  void end_column() {}

 private:
  BlockWriter& out_;
};

/// A line of one empty cell would be blank, which many readers skip.
inline constexpr std::string_view lone_empty_cell = R"("")";

/// Writes each column as a line that ends in LF, with `joint` between its cells.
class LineWriter {
 public:
  LineWriter(io::Sink const& sink, std::string const& joint, std::size_t block_bytes);

  void begin_column(std::uint64_t length) {
    if (length == 1) out_.append(lone_empty_cell);
  }
  void append(std::string_view cells) { out_.append(cells); }
  void end_column() { out_.last_byte() = '\n'; }
  void finish() { out_.finish(); }

 private:
  BlockWriter out_;
};

}  // namespace transom::tables
