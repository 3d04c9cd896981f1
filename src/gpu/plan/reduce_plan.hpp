// Plans a reduction. One launch folds a bounded number of tiles into each result, so that no long chain of
// additions loses accuracy. If that is not all of them, it writes partial results, and the next round is a
// reduction of those.
#pragma once

#include "gpu/plan/formula.hpp"
#include "gpu/plan/partials.hpp"

namespace transom::gpu {

struct ReduceShape {
  int threads;
  int passes;
  int widest_vector;    ///< In words.
  int tiles_per_group;  ///< 0 lets the size of the problem decide.
  /// Up to so many kept rows that follow one another along a reduced axis are taken as one long row. Each has
  /// its own partial results.
  int joined_rows;
};

/// Nothing if a block of that shape would not fit the GPU, or the tiles are too many.
std::optional<FormulaPlan> plan_reduction(expr::Reduction const& step, ReduceShape shape,
                                          arch::GpuLimits const& gpu);

FormulaPlan plan_reduction(expr::Reduction const& step, arch::GpuLimits const& gpu);

/// What the kernel of a plan computes.
Formula formula_of(expr::Reduction const& step, FormulaPlan const& plan);

}  // namespace transom::gpu
