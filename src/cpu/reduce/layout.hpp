// Plans a reduction. The axes are put in an order that gives long rows, and each row is reduced into a row of
// accumulators. Nothing here depends on the number of threads or on an address, so neither does the result.
#pragma once

#include <cstdint>

#include "core/loop_nest.hpp"
#include "cpu/map/read_plan.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {

/// What a row's axes are, innermost first.
enum class RowKind {
  reduced,    ///< Each strip is reduced into the one accumulator.
  segmented,  ///< Reduced, then kept. Each segment goes into an accumulator of its own.
  kept,       ///< Each element goes to an accumulator of its own.
  wrapped,    ///< Kept, then reduced. Each element of a strip has an accumulator, combined at the end.
};

struct ReduceLayout {
  LoopNest nest;
  /// Its walk goes through all the tiles that make one box of the output, and then on to the next box.
  Tiling tiling;
  Rows rows;
  RowKind kind;
  std::int64_t segment;           ///< The volume of a row's reduced axes.
  std::int64_t kept_in_row;       ///< That of the others.
  std::int64_t stack_stride = 0;  ///< Between the rows of a stack, in the input.

  std::int64_t width;             ///< Of a row of accumulators.
  std::int64_t accumulator_rows;  ///< For one box of the output.
  Dims row_strides;               ///< Lead from a row of a tile to the number of its row of accumulators.

  std::int64_t boxes;
  std::int64_t tiles_per_box;
  /// If there are too few boxes for the tasks, each is reduced in several parts, which are then combined.
  std::int64_t parts;

  [[nodiscard]] std::int64_t outputs_per_box() const { return kept_in_row * accumulator_rows; }
};

/// What the plan needs to know of the arithmetic.
struct ReduceSizes {
  std::int64_t accumulator;
  std::int64_t widest;  ///< Of the elements that go into it, or are computed on the way.
  std::int64_t longest_strip;
  std::int64_t shortest_segment;  ///< That fills a vector.
  std::int64_t stack;  ///< How many rows can be reduced at once. More than 1 only if the terms are the one
                       ///< input itself.
};

ReduceLayout plan_reduce_layout(LoopNest const& nest, ReduceSizes const& sizes, Tuning const& tuning);

}  // namespace transom::cpu
