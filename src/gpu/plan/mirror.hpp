// In `A + A.T` two inputs are one array with two axes swapped. Memory is read only once if each tile runs at
// the same time as its mirror image.
#pragma once

#include <optional>

#include "gpu/plan/box.hpp"

namespace transom::gpu {

/// Two axes of a nest, of one extent.
struct Mirror {
  int inner;
  int outer;
};

std::optional<Mirror> find_mirror(WordNest const& nest);

/// Whether the mirror image of a tile is a tile.
bool is_symmetric(Box const& box, Mirror mirror);

}  // namespace transom::gpu
