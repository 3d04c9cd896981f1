// The few sums that all of the CPU planner shares.
#pragma once

#include <cstdint>
#include <utility>

#include "transom/dims.hpp"

namespace transom::cpu {

/// A cache line: the unit in which memory is fetched, and which a streaming store must fill.
inline constexpr std::int64_t line_bytes = 64;

/// The vector that every instruction set has. Shuffles and interleaves stay within this many bytes even where
/// vectors are wider.
inline constexpr std::int64_t lane_group_bytes = 16;

/// A distance in bytes, in the source and in the destination.
struct Offsets {
  std::int64_t from;
  std::int64_t to;

  friend Offsets operator+(Offsets a, Offsets b) { return {a.from + b.from, a.to + b.to}; }
  friend Offsets operator*(std::int64_t times, Offsets step) { return {times * step.from, times * step.to}; }
};

struct IndexRange {
  std::int64_t begin;
  std::int64_t end;
};

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) { return (value + by - 1) / by; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t to) { return divide_up(value, to) * to; }

inline std::int64_t offset_in_line(void const* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

inline std::int64_t volume(Dims const& extents) {
  std::int64_t count = 1;
  for (std::int64_t const extent : extents) count *= extent;
  return count;
}

inline std::int64_t offset_of(Dims const& index, Dims const& strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// With the first axis innermost.
inline Dims dense_strides(Dims const& extents, std::int64_t element_size) {
  Dims strides;
  for (std::int64_t const extent : extents)
    strides.push_back(std::exchange(element_size, element_size * extent));
  return strides;
}

inline Dims filled(std::size_t rank, std::int64_t value) {
  Dims dims;
  while (dims.size() < rank) dims.push_back(value);
  return dims;
}

}  // namespace transom::cpu
