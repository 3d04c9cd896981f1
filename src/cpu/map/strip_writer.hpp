// Streams results to the output straight from the first-level cache, strip by strip.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/tile/tiling.hpp"
#include "cpu/tile/workspace.hpp"
#include "cpu/tile/write.hpp"

namespace transom::cpu {

struct StripPlan {
  std::int64_t strip_bytes;
  std::int64_t runs;   ///< The most stretches of the output that a tile covers.
  std::int64_t tails;  ///< How many of those a thread can have unfinished.
};

/// One for each thread.
class StripWriter {
 public:
  static std::int64_t scratch_bytes(StripPlan const& plan) {
    return WriterMemory::bytes(plan.strip_bytes, plan.tails);
  }

  StripWriter(StripPlan const& plan, Arena& arena)
      : runs_(plan.runs), kernel_(strip_kernel()), memory_(plan.strip_bytes, plan.tails, arena) {}

  void begin(Tile const& tile) {
    next_tail_ = &memory_.tails[tile.place_in_panel * runs_];
    end_of_run_ = nullptr;
  }

  /// Where to make the next strip.
  [[nodiscard]] std::byte* buffer() const { return memory_.filling; }

  /// Takes the strip in `buffer()`. It is written one turn later: unless the output is aligned, reading it
  /// back has to wait until its stores have left the core, behind the streaming ones. A strip is
  /// prefetched from `ahead`, unless that is null.
  void write(std::byte* to, std::int64_t bytes, std::byte const* ahead) {
    write_waiting(ahead);
    std::swap(memory_.filling, memory_.emptying);
    if (to != end_of_run_) tail_ = next_tail_++;
    to_ = to;
    bytes_ = bytes;
    end_of_run_ = to + bytes;
  }

  /// Writes everything that is outstanding, and makes it visible to other threads.
  void flush() {
    write_waiting(nullptr);
    bytes_ = 0;
    finish_streaming(memory_.tails, loose_);
  }

 private:
  void write_waiting(std::byte const* ahead) {
    if (bytes_ != 0)
      kernel_(to_, memory_.emptying, bytes_, ahead != nullptr ? ahead : memory_.emptying, *tail_, loose_);
  }

  std::int64_t runs_;
  StripKernel kernel_;
  WriterMemory memory_;
  PartLineQueue loose_;
  PartLine* next_tail_ = nullptr;
  std::byte* end_of_run_ = nullptr;

  // The strip that is waiting.
  std::byte* to_ = nullptr;
  std::int64_t bytes_ = 0;
  PartLine* tail_ = nullptr;
};

}  // namespace transom::cpu
