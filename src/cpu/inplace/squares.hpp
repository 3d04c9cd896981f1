// Transposes squares in place.
#pragma once

#include "core/permutation.hpp"

namespace transom::cpu {

/// Whether `transpose_squares` is faster than two copies would be. Any squares can be done.
bool transposes_well(Squares const& squares);

/// Returns when it is done.
void transpose_squares(Squares const& squares);

}  // namespace transom::cpu
