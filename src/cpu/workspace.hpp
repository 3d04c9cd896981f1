// The memory that the threads of one operation work in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cpu/plan/arithmetic.hpp"

namespace transom::cpu {

/// Hands out one thread's share of the memory, piece by piece.
class Arena {
 public:
  explicit Arena(std::byte* memory) : next_(memory) {}

  /// What `take(bytes)` uses up.
  static constexpr std::int64_t room_for(std::int64_t bytes) { return round_up(bytes, line_bytes); }

  /// Aligned to a cache line.
  std::byte* take(std::int64_t bytes) { return std::exchange(next_, next_ + room_for(bytes)); }

 private:
  std::byte* next_;
};

/// A `Worker(plan, arena)` for each thread, which takes `Worker::scratch_bytes(plan)` from the arena. A
/// worker should be aligned so that no two threads write to one pair of cache lines.
template <class Worker>
class Workers {
 public:
  /// One allocation for all: malloc keeps a block of a size it has just seen, but would return several
  /// smaller ones to the system, and faulting them in again takes longer than copying a megabyte.
  template <class Plan>
  Workers(Plan const& plan, int threads) {
    std::int64_t const each = Worker::scratch_bytes(plan);
    memory_ = std::make_unique_for_overwrite<std::byte[]>(threads * each + line_bytes);
    std::byte* const scratch = memory_.get() + line_bytes - offset_in_line(memory_.get());
    workers_.reserve(threads);
    for (int slot = 0; slot < threads; ++slot) workers_.emplace_back(plan, Arena(scratch + slot * each));
  }

  Worker& operator[](int slot) { return workers_[slot]; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::vector<Worker> workers_;
};

}  // namespace transom::cpu
