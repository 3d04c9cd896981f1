// The arithmetic of grids and blocks that the search for a launch shares with the commands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "transom/hardware.hpp"

namespace transom::arch {

constexpr std::int64_t volume(hardware::Dim3 const& sizes) { return sizes.x * sizes.y * sizes.z; }

/// Not counting trailing sizes of 1, but at least 1.
constexpr int rank_of(hardware::Dim3 const& sizes) { return sizes.z != 1 ? 3 : (sizes.y != 1 ? 2 : 1); }

/// With the axes beyond `rank` multiplied into the last within it.
constexpr hardware::Dim3 folded(hardware::Dim3 const& sizes, int rank) {
  if (rank == 1) return {volume(sizes)};
  return rank == 2 ? hardware::Dim3{sizes.x, sizes.y * sizes.z} : sizes;
}

/// Which of the GPU's limits on a block's shape this one breaks, if any. Its volume is below 2^63.
std::optional<std::string> why_impossible(hardware::Architecture const& gpu, hardware::Dim3 const& block);

}  // namespace transom::arch
