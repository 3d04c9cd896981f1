// The box of a reduction: up to three cuts, each a power of two long, and each either kept or reduced.
#pragma once

#include "gpu/plan/box.hpp"

namespace transom::gpu {

inline bool is_kept(WordNest const& nest, int axis) { return nest.stride(portable::output, axis) != 0; }

/// A box of exactly `words`, a power of two, whose edge 0 is axis 0 and holds at least `vector` of them.
/// Its runs are long in every input, and beyond that it takes as much as it can of the reduced axes.
Box reducing_box(WordNest const& nest, int words, int vector);

}  // namespace transom::gpu
