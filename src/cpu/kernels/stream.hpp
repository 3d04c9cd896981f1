// Streaming stores send a cache line to memory without first reading it, which saves a third of a copy's
// traffic, but only if the whole line is written at once. Rows of a tile begin and end anywhere, so the bytes
// after a row's last whole line are held back until the next tile supplies the rest of that line.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/plan/arithmetic.hpp"

namespace transom::cpu {

/// Bytes on their way to [begin, end), which lies within one cache line of the output.
struct PartLine {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;
  std::array<std::uint8_t, line_bytes> line;  ///< An image of the whole line, valid only in that part.
};

/// Part lines that nothing will complete need ordinary stores. One that misses the cache would hold up all
/// the stores behind it, so they wait here while their lines are fetched.
class PartLineQueue {
 public:
  void push(PartLine const& part);
  /// Stores all that are waiting.
  void drain();

 private:
  std::array<PartLine, 16> waiting_;
  std::size_t oldest_ = 0;
};

/// Streams the whole lines of a row, joined to `held` if that ends where the row begins, and leaves the row's
/// tail in `held`. A line's worth of bytes on either side of the source is read and ignored.
using StreamRow = void (*)(std::byte* to, std::byte const* from, std::int64_t bytes, PartLine& held,
                           PartLineQueue& loose);

/// The kernel for this processor.
StreamRow stream_row_kernel();

/// Orders this thread's streaming stores before its later stores, and so before anything that tells another
/// thread that they are done.
void finish_streaming();

}  // namespace transom::cpu
