// The vector loops of a reduction. They widen elements to the accumulator's type as they load them.
//
// They also prefetch as many bytes as they read, from `ahead`. A sum does nothing but wait for memory, and
// asking for a line whenever one is used keeps more of them under way than a burst for each strip does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/map/loops.hpp"

namespace transom::cpu {

struct ReduceLoops {
  /// Reduces each of `segments` consecutive stretches of `length` elements into its own accumulator.
  using Along = void (*)(std::byte* accumulators, std::byte const* from, std::byte const* ahead,
                         std::int64_t length, std::int64_t segments);

  /// Reduces `stack` rows of `count` elements, `stride` bytes apart, into one row of accumulators. Memory
  /// delivers faster than accumulators in the second level of cache can be updated for each row.
  using Stacked = void (*)(std::byte* accumulators, std::byte const* from, std::byte const* ahead,
                           std::int64_t stride, std::int64_t count);
  static constexpr std::int64_t stack = 8;

  Loop across;            ///< Its arguments are the accumulators, an element for each, and `ahead`.
  Along along = nullptr;  ///< May be missing.
  std::int64_t shortest_along = 16;
  Stacked stacked = nullptr;  ///< May be missing. It takes no fewer elements than `across.lanes`.
};

/// For a reduction of elements of type `argument`, if the instruction set has them.
std::optional<ReduceLoops> reduce_loops(Signature signature);

}  // namespace transom::cpu
