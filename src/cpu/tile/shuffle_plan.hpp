// Plans a `ShuffleGather` by tracing every byte of a short stretch of the destination back to its source.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/places.hpp"

namespace transom::cpu {

/// `axes` are in the destination's order. Fails only if its runs are shorter than a vector.
std::optional<ShuffleGather> plan_shuffles(TileAxes axes, std::int64_t element_size,
                                           std::int64_t vector_bytes);

}  // namespace transom::cpu
