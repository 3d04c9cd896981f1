// Runs a `WritePlan`: moves a staged tile to the output.
//
// Streaming stores send a cache line to memory without first reading it, which saves a third of a copy's
// traffic, but only if the whole line is written at once. Rows of a tile begin and end anywhere, so the bytes
// after a row's last whole line are held back until the next tile supplies the rest of that line.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/write_plan.hpp"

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

/// How far the writing of a tile has come.
struct WriteCursor {
  WritePlan::Piece const* next = nullptr;
  WritePlan::Piece const* end = nullptr;
  std::byte* to = nullptr;
  std::byte const* from = nullptr;
  std::int64_t credit = 0;  ///< Bytes asked for and not yet written; negative when ahead.
  Offsets row_stride{};

  // Only for streaming.
  PartLine* tails = nullptr;  ///< For each run, what was held back from its last row.
  PartLineQueue loose;
};

/// Writes about `bytes` more. Up to a cache line on either side of a piece is read and ignored.
using WriteKernel = void (*)(WriteCursor& cursor, std::int64_t bytes);

WriteKernel write_kernel(bool streaming);

/// Streams one stretch, which may go on from `tail` and may leave another. It too reads around the stretch.
/// For each line that it writes it prefetches one from `ahead`, which works better than a burst of each.
using StripKernel = void (*)(std::byte* to, std::byte const* from, std::int64_t bytes, std::byte const* ahead,
                             PartLine& tail, PartLineQueue& loose);

StripKernel strip_kernel();

/// At least a line, to be streamed straight from the input. Where two meet in the output, the first writes
/// the line that they share.
struct StreamedRun {
  std::byte* to;
  std::byte const* from;
  std::byte const* ahead;  ///< A later one, to be prefetched.
  std::int64_t bytes;
  bool follows;           ///< Whether another ends where this begins.
  std::byte const* next;  ///< The source of one that begins where this ends, or null.
};

/// It reads only the run, and the first line of `next`.
using RunKernel = void (*)(StreamedRun const& run);

RunKernel run_kernel();

/// Stores the part lines, and orders this thread's streaming stores before its later stores, and so before
/// anything that tells another thread that they are done.
void finish_streaming(std::span<PartLine> tails, PartLineQueue& loose);

}  // namespace transom::cpu
