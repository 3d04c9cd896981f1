// Says what to prefetch for a tile, in what order, and how early. Too late and the gather waits for memory;
// too early and, at a pitch that is a power of two, the lines have evicted each other before they are used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/loop_nest.hpp"
#include "cpu/tile/gather_plan.hpp"

namespace transom::cpu {

/// The stretches of memory that a tile of an operand lies in, in the order in which its gather needs them.
struct Footprint {
  static constexpr std::int64_t longest_stretch = 4 * line_bytes;
  /// About what memory delivers to one core while it answers a few requests in a row.
  static constexpr std::int64_t usual_lead = 4096;

  std::vector<std::int64_t> starts;
  std::int64_t bytes;  ///< Of each.
  std::size_t lead;    ///< How many of them to stay ahead of the gather; at most all.
};

Footprint plan_footprint(Dims const& box, LoopNest::Operand const& source, GatherPlan const& gather,
                         std::int64_t lead_bytes = Footprint::usual_lead);

}  // namespace transom::cpu
