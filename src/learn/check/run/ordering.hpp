// Which earlier accesses are sure to have happened before a thread's next one. Two accesses that are not
// ordered so race, whatever order they had in this run. A clock ticks at each synchronisation, and every
// access is stamped with it.
#pragma once

#include "learn/check/run/memory.hpp"

namespace transom::check {

class Ordering {
 public:
  /// In `lockstep`, as on AMD, the lanes of a warp are always in order with each other.
  Ordering(int threads, int warp_size, bool lockstep);

  [[nodiscard]] std::uint32_t now() const { return clock_; }
  /// A block could then take the clock past 32 bits, so what earlier ones did must be forgotten.
  [[nodiscard]] bool is_late() const { return clock_ > INT32_MAX; }
  void restart();
  void begin_block(std::int64_t number);

  void synchronise_block() { epoch_ = ++clock_; }
  /// For a barrier of some warps. Those that only arrive learn nothing.
  void synchronise_warps(Mask arriving, Mask waiting);
  void synchronise_lanes(int warp, Mask lanes, bool is_whole_warp);

  /// A fence publishes what the thread has done, to any that then reads a flag that another has set.
  void release(int thread) { blocks_.back().released = released_[thread] = ++clock_; }
  void acquire(int thread) { block_acquired_ = acquired_[thread] = clock_; }

  [[nodiscard]] bool is_before(Touch earlier, int thread) const {
    if (earlier.stamp < start_)
      return earlier.stamp == 0 || (block_acquired_ >= start_ && is_published(earlier));
    return earlier.stamp < epoch_ || static_cast<int>(earlier.thread) == thread ||
           is_synchronised(earlier, thread);
  }

  [[nodiscard]] bool is_of_this_block(Touch touch) const { return touch.stamp >= start_; }
  [[nodiscard]] std::int64_t block_of(Touch touch) const { return span_of(touch).number; }

 private:
  struct Span {
    std::uint32_t start;
    std::uint32_t released;
    std::int64_t number;
  };
  /// For each of the others, the stamp that its accesses below are known to have happened.
  using Knowledge = std::array<std::uint32_t, 64>;

  [[nodiscard]] Span const& span_of(Touch touch) const;
  [[nodiscard]] bool is_published(Touch earlier) const { return earlier.stamp < span_of(earlier).released; }
  [[nodiscard]] bool is_synchronised(Touch earlier, int thread) const;
  void share(Knowledge* all, Mask telling, Mask learning);

  int warp_size_;
  bool lockstep_;
  std::uint32_t clock_ = 0;
  std::uint32_t start_ = 0;
  std::uint32_t epoch_ = 0;  ///< Of the last barrier of the whole block.
  std::uint32_t block_acquired_ = 0;
  std::vector<Span> blocks_;
  std::vector<Knowledge> of_warps_;
  std::vector<Knowledge> of_lanes_;  ///< For each thread, of its own warp.
  std::vector<std::uint32_t> released_;
  std::vector<std::uint32_t> acquired_;
};

}  // namespace transom::check
