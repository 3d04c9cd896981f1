// Transposes squares in place.
#pragma once

#include "core/permutation.hpp"
#include "cpu/tile/task.hpp"
#include "expr/lower/in_place.hpp"

namespace transom::cpu {

/// Whether `plan_squares` is faster than two copies would be. Any squares can be done.
bool transposes_well(Squares const& squares);

expr::InPlaceTuning in_place_tuning(std::int64_t array_bytes);

Task plan_squares(Squares const& squares);

}  // namespace transom::cpu
