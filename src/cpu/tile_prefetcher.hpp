// Asks for a tile of an operand to be brought into cache, a little at a time. The hardware cannot do it
// alone: a tile has more runs than it can follow, each too short for it to get going.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/plan/arithmetic.hpp"
#include "cpu/plan/gather_plan.hpp"

namespace transom::cpu {

class TilePrefetcher {
 public:
  /// `advance` will have covered the whole footprint once its arguments add up to `tile_bytes`.
  TilePrefetcher(Footprint const& footprint, std::int64_t tile_bytes)
      : footprint_(footprint),
        lines_per_byte_(
            divide_up(std::ssize(footprint.starts) * (footprint.bytes + line_bytes - 1) * one_line,
                      line_bytes * tile_bytes)),
        next_run_(footprint.starts.size()) {}

  /// Drops the tile in hand for the one whose first element is at `origin`.
  void begin(std::byte const* origin) {
    origin_ = origin;
    next_run_ = 0;
    line_ = run_end_ = 0;
    credit_ = 0;
  }

  void advance(std::int64_t bytes) {
    std::int64_t credit = credit_ + bytes * lines_per_byte_;
    std::uintptr_t line = line_;
    for (; credit > 0; credit -= one_line, line += line_bytes) {
      if (line >= run_end_) {
        if (next_run_ == footprint_.starts.size()) break;
        auto const start = reinterpret_cast<std::uintptr_t>(origin_ + footprint_.starts[next_run_++]);
        line = start - start % line_bytes;
        run_end_ = start + footprint_.bytes;
      }
      // Into the second level only: the first is too small for a tile.
      __builtin_prefetch(reinterpret_cast<void const*>(line), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    }
    credit_ = credit;
    line_ = line;
  }

 private:
  static constexpr std::int64_t one_line = 1 << 16;  ///< Lines are counted in fixed point.

  Footprint const& footprint_;
  std::int64_t lines_per_byte_;
  std::size_t next_run_;
  std::byte const* origin_ = nullptr;
  std::uintptr_t line_ = 0;
  std::uintptr_t run_end_ = 0;
  std::int64_t credit_ = 0;
};

}  // namespace transom::cpu
