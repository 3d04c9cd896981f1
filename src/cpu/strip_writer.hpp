// Streams results to the output straight from the first-level cache, strip by strip.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/kernels/write.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/writer_memory.hpp"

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
  /// back has to wait until its stores have left the core, behind the streaming ones.
  void write(std::byte* to, std::int64_t bytes) {
    write_waiting();
    std::swap(memory_.filling, memory_.emptying);
    if (to != end_of_run_) tail_ = next_tail_++;
    to_ = to;
    bytes_ = bytes;
    end_of_run_ = to + bytes;
  }

  /// Writes everything that is outstanding, and makes it visible to other threads.
  void flush() {
    write_waiting();
    bytes_ = 0;
    finish_streaming(memory_.tails, loose_);
  }

 private:
  void write_waiting() {
    if (bytes_ != 0) kernel_(to_, memory_.emptying, bytes_, *tail_, loose_);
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
