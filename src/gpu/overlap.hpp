// Between two kernels a GPU is half idle for some microseconds, while the last blocks of one end and the
// first of the next are set up. Hopper can start a kernel once all blocks of the one before have started.
#pragma once

#include <vector>

#include "gpu/planner.hpp"

namespace transom::gpu {

enum class Start {
  afterwards,  ///< When the kernel before has ended.
  early,       ///< Its first blocks stand ready, and wait for that.
  at_once,     ///< Neither touches what the other writes, as with the pieces of a concatenation.
};

void set_start(KernelCall& call, Start start);

/// Takes a plan's launches in order.
class OverlappingLaunches {
 public:
  Start add(Launch const& launch, LoopNest const* nest);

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
