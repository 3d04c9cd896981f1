// An array index as a kernel would write it in C, such as `threadIdx.x * 33 + threadIdx.y`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "transom/hardware.hpp"

namespace transom::cli {

struct BlockPlace {
  hardware::Dim3 grid;
  hardware::Dim3 block;
  hardware::Dim3 block_index;
  int warp_size;
  bool is_grid_given;
  bool is_block_given;
};

struct BlockIndices {
  std::vector<std::int64_t> of_thread;
  /// The constants that the expression multiplies by, which are the lengths of the array's rows.
  std::vector<std::int64_t> pitches;
};

/// In 64 signed bits. Throws `UsageError` for bad syntax, for a name that means nothing without a size that
/// was not given, and if a thread divides by zero, overflows, or ends with an index that is negative or above
/// `largest`.
BlockIndices evaluate_index(std::string_view text, BlockPlace const& place, std::int64_t largest);

}  // namespace transom::cli
