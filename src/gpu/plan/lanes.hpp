#pragma once

#include "portable/tile.hpp"

namespace transom::gpu {

/// Lays so many threads over each operand's rows, in the pattern that takes the fewest instructions.
void set_threads(portable::Tile& tile, int threads);

}  // namespace transom::gpu
