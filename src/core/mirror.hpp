// In `A + A.T`, a tile and its image across the diagonal read the same memory. Taking one straight after the
// other brings that memory in once instead of twice.
#pragma once

#include <cstddef>
#include <optional>

#include "core/loop_nest.hpp"

namespace transom {

/// Two axes of one extent, of which `inner` comes first in the nest.
struct Mirror {
  std::size_t inner;
  std::size_t outer;
};

/// Finds two inputs that differ only in having the strides of two axes swapped.
std::optional<Mirror> find_mirror(LoopNest const& nest);

}  // namespace transom
