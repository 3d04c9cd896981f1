// Takes the steps of a plan, on any back end.
#pragma once

#include <functional>

#include "core/loop_nest.hpp"
#include "expr/lower/in_place.hpp"

namespace transom::exec {

void for_each_step(expr::InPlacePlan const& plan, std::byte* data, std::byte* scratch,
                   std::function<void(LoopNest const&)> const& copy,
                   std::function<void(Squares const&)> const& transpose_squares);

expr::InPlaceTuning cpu_in_place_tuning(std::int64_t array_bytes);
expr::InPlaceTuning gpu_in_place_tuning(std::int64_t array_bytes);

}  // namespace transom::exec
