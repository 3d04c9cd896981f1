// How many tiles one block of a reduction should fold.
#pragma once

#include <cstdint>

namespace transom::gpu {

struct Workload {
  std::int64_t kept_tiles;
  std::int64_t reduced_tiles;
  int resident_blocks;  ///< On the whole GPU.
  double input_bytes;
  double partial_bytes;  ///< Of one group.
};

/// Short groups write many partial results. Long ones are few, and a last wave of blocks that does not fill
/// the GPU leaves its memory idle.
std::int64_t best_group_length(Workload const& work, std::int64_t longest);

}  // namespace transom::gpu
