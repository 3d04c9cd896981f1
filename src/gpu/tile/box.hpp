// A box is the planner's choice of tile: which axes of the nest a block covers, and how much of each.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "gpu/tile/tile.cuh"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {

/// The longest side of a matrix that is ever compiled into a kernel.
inline constexpr int short_side = 64;

struct BoxEdge {
  int extent = 1;
  bool cut = false;  ///< False if the edge is the whole of one axis, whose extent is then compiled in.
  int part_count = 1;
  std::array<int, kernels::max_parts> parts{};  ///< Axes of the nest, innermost first.

  [[nodiscard]] int axis() const { return parts[0]; }
  [[nodiscard]] std::span<int const> axes() const {
    return {parts.data(), static_cast<std::size_t>(part_count)};
  }
};

struct Box {
  int rank = 0;
  std::array<BoxEdge, kernels::max_box_rank> edges;
  int window = 0;                     ///< As in `Tile`.
  bool elastic = false;               ///< As in `Tile`.
  bool assume_shifted_input = false;  ///< Even if it is aligned, so that one kernel serves both.

  [[nodiscard]] std::span<BoxEdge const> used() const {
    return {edges.data(), static_cast<std::size_t>(rank)};
  }
  [[nodiscard]] std::int64_t words() const;
  [[nodiscard]] AxisSet axes() const;
  /// The extent of the edge that begins with an axis, or 1.
  [[nodiscard]] int side(std::int64_t axis) const;
};

/// The length of the axis, or of the parts together, that an edge ranges over.
std::int64_t full_extent(WordNest const& nest, BoxEdge const& edge);

/// An operand's innermost axis that is not taken, or `none`.
int first_axis_outside(WordNest const& nest, int operand, AxisSet const& taken);

/// Whether a cut has room for one more axis, and its index could still be divided.
bool can_take_part(WordNest const& nest, BoxEdge const& edge, int axis);

/// Such as "0:=3 1+2:64 window 32": all 3 of axis 0, and 64 of axes 1 and 2 taken as one.
std::string to_string(Box const& box);

struct BoxSizes {
  int min_bytes;
  int max_bytes;
};

/// Every box of that size that is worth a look for a copy: some innermost axes of each side whole, and then a
/// cut on each side.
void for_each_box(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit);

}  // namespace transom::gpu
