// Turns the axes of a tile into tables of offsets.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/tile/gather_plan.hpp"

namespace transom::cpu {

struct TileAxis {
  std::int64_t extent;
  Offsets stride;
  std::int64_t piece = 1;  ///< How many of its indices the kernel covers at one place.
};

using TileAxes = std::vector<TileAxis>;

/// Where the pieces begin, the first axis moving fastest. As with tiles, the last piece along an axis is
/// pulled back to end with it.
std::vector<Offsets> list_places(std::span<TileAxis const> axes, Offsets origin = {0, 0});

/// The same on one side only.
std::vector<std::int64_t> list_side(std::span<TileAxis const> axes, std::int64_t Offsets::* side,
                                    std::int64_t origin = 0);

/// The same places in the source's order, as two short tables instead of one long one. The inner one has
/// about `inner_count` entries.
OffsetTable split_places(TileAxes axes, std::int64_t inner_count);

/// From the smallest stride in the source to the largest, by magnitude.
void sort_by_source(TileAxes& axes);

}  // namespace transom::cpu
