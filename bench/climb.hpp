// Climbs a ladder at one size: checks each rung against the CPU on a freshly poisoned output, and times it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/ladders/run.hpp"

namespace transom::bench {

struct RungResult {
  ladders::Rung const* rung;
  std::optional<std::string> fault = {};
  std::optional<double> seconds = {};  ///< Empty if it was emulated, wrong, or only checked.
};

struct Climb {
  std::vector<RungResult> rungs;
  std::optional<double> plain_seconds;
  /// Whether the plain loop would have taken minutes, and so did only its first rows.
  bool plain_is_estimated = false;
  /// Of a plain copy with the same traffic, on the GPU if there is one; for a matmul, of Transom's.
  std::optional<double> peak_seconds;
};

struct ClimbOptions {
  ladders::LaunchRequest launch;
  bool timed = true;  ///< If not, each rung runs just once.
};

Climb climb(ladders::Ladder const& ladder, ladders::Sizes sizes, std::span<ladders::Rung const* const> rungs,
            ladders::Venue const& venue, ClimbOptions const& options);

}  // namespace transom::bench
