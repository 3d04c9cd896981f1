// `argmin` and `argmax` of an array as it lies in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/tile/task.hpp"
#include "expr/lower/backend.hpp"

namespace transom::cpu {

Task plan_search(expr::Search const& search);

inline constexpr std::int64_t most_lines_searched = 512;  ///< In one call of a loop.

/// Writes, for each of `count` lines that start `pitch` bytes apart, the first place of the extreme among its
/// `length` elements, which are `stride` apart. A NaN is the most extreme of all.
using SearchLoop = void (*)(std::int64_t* places, std::byte const* from, std::int64_t count,
                            std::int64_t pitch, std::int64_t length, std::int64_t stride);

SearchLoop search_loop(Reduce reduction, Type type);

}  // namespace transom::cpu
