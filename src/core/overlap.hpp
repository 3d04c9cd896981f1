// Which operands share memory.
//
// Whether strided arrays share a byte is a knapsack problem: do some multiples of the strides add up to the
// distance between the pointers? That is NP-complete, but the layouts that people make are settled in a few
// steps. So the search is exact, and gives up after a fixed amount of work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include "core/loop_nest.hpp"

namespace transom {

enum class Overlap { none, some, undecided };

/// Enough for any layout made by slicing and permuting; spending it all takes some milliseconds.
inline constexpr std::int64_t default_overlap_steps = std::int64_t{1} << 20;

/// Whether any byte belongs to both operands.
Overlap overlap_between(Dims const& extents, LoopNest::Operand const& a, LoopNest::Operand const& b,
                        std::int64_t steps = default_overlap_steps);

/// The same for arrays of any two shapes, which both have some bytes.
Overlap overlap_between(ConstView const& a, ConstView const& b);

/// Whether any byte belongs to two elements of the output.
Overlap output_self_overlap(LoopNest const& nest, std::int64_t steps = default_overlap_steps);

/// Whether the operands are the same bytes at every index.
bool same_elements(LoopNest::Operand const& a, LoopNest::Operand const& b);

/// Two axes of one extent, of which `inner` comes first in the nest. In `A + A.T`, a tile and its mirror
/// image across the diagonal read the same memory. Taking one straight after the other brings that memory in
/// once instead of twice.
struct Mirror {
  std::size_t inner;
  std::size_t outer;
};

/// Finds two inputs that differ only in having the strides of two axes swapped.
std::optional<Mirror> find_mirror(LoopNest const& nest);

}  // namespace transom
