// Plans a reduction. One launch folds a bounded number of tiles into each result, so that no long chain of
// additions loses accuracy. If that is not all of them, it writes partial results, and the next round is a
// reduction of those.
#pragma once

#include <cstddef>

#include "gpu/plan/formula.hpp"
#include "gpu/plan/formula_plan.hpp"

namespace transom::gpu {

struct ReduceShape {
  int threads;
  int passes;
  int widest_vector;    ///< In words.
  int tiles_per_group;  ///< 0 lets the size of the problem decide.
};

/// Nothing if a block of that shape would not fit the GPU, or the tiles are too many.
std::optional<FormulaPlan> plan_reduction(expr::Reduction const& step, ReduceShape shape,
                                          arch::GpuLimits const& gpu);

FormulaPlan plan_reduction(expr::Reduction const& step, arch::GpuLimits const& gpu);

/// What the kernel of a plan computes.
Formula formula_of(expr::Reduction const& step, FormulaPlan const& plan);

/// The scratch for the partial results of so many groups.
std::size_t partial_bytes(expr::Reduction const& step, unsigned groups);

/// The reduction of those partial results.
class NextRound {
 public:
  NextRound(expr::Reduction const& previous, unsigned groups, std::byte* partials);

  [[nodiscard]] expr::Reduction step() const { return {program_, {}, nest_, fold_, output_type_}; }

 private:
  expr::Program program_;
  LoopNest nest_;
  expr::Op fold_;
  expr::Type output_type_;
};

}  // namespace transom::gpu
