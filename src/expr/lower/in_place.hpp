// Turns a permutation in place into copies, to and from a little scratch, and transposes of squares. It is a
// pure function, and the same for every device. docs/internals/in-place.md pictures the method.
#pragma once

#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "core/loop_nest.hpp"
#include "core/permutation.hpp"
#include "transom/dims.hpp"

namespace transom::expr {

struct InPlaceTuning {
  std::int64_t scratch_bytes;  ///< Exceeded only if it is too little for any plan.
  std::int64_t cached_bytes;   ///< So much is still in the cache after it has been copied.
  std::int64_t step_bytes;     ///< A step takes as long to start as so many bytes take to copy.
  /// Whether squares of the array's own elements are better transposed in place than copied twice.
  bool (*transposes_well)(Squares const& squares);
};

/// What the public function allows itself for an array of that size.
std::int64_t usual_scratch_bytes(std::int64_t array_bytes);

struct InPlacePlan {
  struct Region {
    bool in_scratch;
    std::int64_t offset;
    Dims strides;
  };

  /// Its places share no byte.
  struct Copy {
    Dims shape;
    std::int64_t element_bytes;
    Region out;
    Region in;
  };

  struct SquareStack {
    std::int64_t offset;
    Squares squares;  ///< With no `data`.
  };

  using Move = std::variant<Copy, SquareStack>;

  /// Its steps are taken `repeats` times, each `stride` bytes further into the array.
  struct Stage {
    std::vector<Move> steps;
    std::int64_t repeats;
    std::int64_t stride;
  };

  std::vector<Stage> stages;
  std::int64_t scratch_bytes = 0;
};

/// For a dense array in C order that has at least one byte. Only the alignment of `data` counts. `axes` are
/// from 0.
InPlacePlan plan_in_place(std::byte* data, std::int64_t element_bytes, Dims const& shape, Dims const& axes,
                          InPlaceTuning const& tuning);

/// Takes the plan's steps in order.
void for_each_step(InPlacePlan const& plan, std::byte* data, std::byte* scratch,
                   std::function<void(LoopNest const&)> const& copy,
                   std::function<void(Squares const&)> const& transpose_squares);

}  // namespace transom::expr
