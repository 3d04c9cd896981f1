// The memory that the threads of one operation work in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>
#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/write.hpp"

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

/// A `Worker(plan, arena, bound...)` for each thread, which takes `Worker::scratch_bytes(plan)` from the
/// arena. A worker should be aligned so that no two threads write to one pair of cache lines.
template <class Worker>
class Workers {
 public:
  /// One allocation for all: malloc keeps a block of a size it has just seen, but would return several
  /// smaller ones to the system, and faulting them in again takes longer than copying a megabyte.
  template <class Plan, class... Bound>
  Workers(Plan const& plan, int threads, Bound const&... bound) {
    std::int64_t const each = Worker::scratch_bytes(plan);
    memory_ = std::make_unique_for_overwrite<std::byte[]>(threads * each + line_bytes);
    std::byte* const scratch = memory_.get() + line_bytes - offset_in_line(memory_.get());
    workers_.reserve(threads);
    for (int slot = 0; slot < threads; ++slot)
      workers_.emplace_back(plan, Arena(scratch + slot * each), bound...);
  }

  Worker& operator[](int slot) { return workers_[slot]; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::vector<Worker> workers_;
};

/// What a writer works in: one buffer to be filled while it empties the other, and the part lines it holds
/// back.
struct WriterMemory {
  /// The kernels read up to a cache line on either side of a buffer.
  static std::int64_t bytes(std::int64_t buffer_bytes, std::int64_t tail_count) {
    return 2 * Arena::room_for(buffer_bytes + line_bytes) + Arena::room_for(tail_count * tail_bytes);
  }

  WriterMemory(std::int64_t buffer_bytes, std::int64_t tail_count, Arena& arena)
      : filling(arena.take(line_bytes + buffer_bytes) + line_bytes),
        emptying(arena.take(buffer_bytes + line_bytes)),
        tails(reinterpret_cast<PartLine*>(arena.take(tail_count * tail_bytes)), tail_count) {
    std::ranges::uninitialized_default_construct(tails);
  }

  static constexpr std::int64_t tail_bytes = sizeof(PartLine);

  std::byte* filling;
  std::byte* emptying;
  std::span<PartLine> tails;
};

}  // namespace transom::cpu
