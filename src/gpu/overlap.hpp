// A concatenation or a roll is a launch for each piece, and each launch would leave the GPU half idle while
// its last blocks end and the next one's first begin. Hopper can start a kernel once all blocks of the one
// before have started. That is safe if neither touches what the other writes.
#pragma once

#include <vector>

#include "gpu/planner.hpp"

namespace transom::gpu {

/// Takes a plan's launches in order.
class OverlappingLaunches {
 public:
  /// Whether this one may start before the one before it has ended, and so before all that that may overlap.
  bool add(Launch const& launch, LoopNest const* nest);

 private:
  struct Use {
    ConstView array;
    bool writes;
  };

  /// Nothing if that is not known.
  static std::vector<Use> uses_of(Launch const& launch, LoopNest const* nest);

  std::vector<Use> running_;
};

}  // namespace transom::gpu
