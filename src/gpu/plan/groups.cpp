#include "gpu/plan/groups.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "portable/arithmetic.hpp"

namespace transom::gpu {
namespace {

/// Fitted to an H100.
double microseconds_with_groups_of(Workload const& work, std::int64_t tiles) {
  constexpr double bytes_per_microsecond = 3.1e6;
  constexpr double tile_latency = 0.7;
  constexpr double launch = 5;
  auto const groups = static_cast<double>(portable::divide_up(work.reduced_tiles, tiles));
  auto const length = static_cast<double>(tiles);
  double const waves = groups * static_cast<double>(work.kept_tiles) / work.resident_blocks;
  // Half of the blocks almost keep the memory busy, and after a few waves they no longer end together.
  double const unfilled = 1 - waves / std::ceil(waves);
  double const idle = 0.35 * unfilled * (waves < 1 ? unfilled : std::min(1.0, 6 / (waves * waves)));
  double const stragglers = waves <= 1 ? 0.035 : std::min(0.02, 0.08 / waves);
  double const streaming =
      work.input_bytes / bytes_per_microsecond * (1 + idle + stragglers + 0.015 / length);
  // The next round has few blocks for the many groups of a few results, or else needs a third launch.
  double const long_sums =
      std::min(launch, tile_latency * groups * std::min(work.partial_bytes, 16.0) / 16384);
  double const next_round = launch + long_sums + 6 * groups * work.partial_bytes / bytes_per_microsecond;
  return std::max(streaming, std::ceil(waves) * length * tile_latency) + (groups > 1 ? next_round : 0);
}

}  // namespace

std::int64_t best_group_length(Workload const& work, std::int64_t longest) {
  // A round must shorten the sum, even where a tile holds one term of each result.
  std::int64_t const most = std::min(longest, work.reduced_tiles);
  return std::ranges::min(std::views::iota(std::min<std::int64_t>(2, most), most + 1), {},
                          [&](std::int64_t tiles) { return microseconds_with_groups_of(work, tiles); });
}

}  // namespace transom::gpu
