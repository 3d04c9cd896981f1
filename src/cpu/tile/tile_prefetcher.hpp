// Asks for a tile of an operand to be brought into cache, a little at a time. The hardware cannot do it
// alone: a tile has more runs than it can follow, each too short for it to get going.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/footprint.hpp"

namespace transom::cpu {

class TilePrefetcher {
 public:
  /// `advance` will have covered one footprint once its arguments add up to `tile_bytes`.
  TilePrefetcher(Footprint const& footprint, std::int64_t tile_bytes)
      : footprint_(footprint),
        stretches_per_byte_(divide_up(footprint.starts.size() * one_stretch, tile_bytes)),
        step_(divide_up(footprint.bytes - 1, 4)) {}

  /// Called as the gather of `tile` begins. What is fetched during that gather is the rest of `tile`, from
  /// the lead onwards, and as much of `upcoming`. Both point at a tile's first element.
  void begin(std::byte const* tile, std::byte const* upcoming) {
    origin_ = tile;
    upcoming_ = upcoming;
    next_ = footprint_.lead;
    credit_ = 0;
  }

  void advance(std::int64_t bytes) {
    credit_ += bytes * stretches_per_byte_;
    std::size_t const wanted = next_ + credit_ / one_stretch;
    credit_ %= one_stretch;
    std::size_t const all = footprint_.starts.size();
    fetch_until(std::min(wanted, all));
    if (wanted > all && upcoming_ != nullptr) [[unlikely]] {
      origin_ = std::exchange(upcoming_, nullptr);
      next_ = 0;
      fetch_until(std::min(wanted - all, all));
    }
  }

 private:
  static constexpr std::uint64_t one_stretch = 1 << 24;  ///< Stretches are counted in fixed point.

  /// Five points at most a line apart reach every line of a stretch, however it is aligned.
  void fetch_until(std::size_t end) {
    static_assert(Footprint::longest_stretch == 4 * line_bytes);
    std::int64_t const last = footprint_.bytes - 1;
    for (std::size_t stretch = next_; stretch < end; ++stretch) {
      std::byte const* const start = origin_ + footprint_.starts[stretch];
#pragma GCC unroll 5
      for (std::int64_t const at : {std::int64_t{0}, step_, 2 * step_, last - step_, last}) {
        __builtin_prefetch(start + at, 0, 2);  // For the second level: the first is too small to wait in.
      }
    }
    next_ = end;
  }

  Footprint const& footprint_;
  std::uint64_t stretches_per_byte_;
  std::int64_t step_;
  std::byte const* origin_ = nullptr;
  std::byte const* upcoming_ = nullptr;
  std::size_t next_ = 0;
  std::uint64_t credit_ = 0;
};

}  // namespace transom::cpu
