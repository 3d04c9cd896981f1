// Plans a reduction. One launch reduces a bounded number of tiles into each result, so that no long chain of
// additions loses accuracy. If that is not all of them, it writes partial results, and the next round is a
// reduction of those.
#pragma once

#include <cstddef>
#include "gpu/map/plan.hpp"
#include "gpu/map/program.hpp"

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
std::optional<ProgramPlan> plan_reduction(expr::Reduction const& step, ReduceShape shape,
                                          arch::GpuLimits const& gpu);

ProgramPlan plan_reduction(expr::Reduction const& step, arch::GpuLimits const& gpu);

/// What the kernel of a plan computes.
KernelProgram program_of(expr::Reduction const& step, ProgramPlan const& plan);

/// Where one group's partial results lie: dense over the kept axes, in the nest's order.
struct Partials {
  Dims strides;
  std::int64_t bytes;
};

Partials partials_of(LoopNest const& nest, Type type);

/// The scratch for all the partial results of a plan.
std::size_t partial_bytes(expr::Reduction const& step, ProgramPlan const& plan);

/// The reduction of a round's partial results.
class NextRound {
 public:
  NextRound(expr::Reduction const& previous, ProgramPlan const& plan, std::byte* partials);

  [[nodiscard]] expr::Reduction step() const { return {program_, {}, nest_, reduction_, output_type_}; }

 private:
  expr::Program program_;
  LoopNest nest_;
  Reduce reduction_;
  Type output_type_;
};

}  // namespace transom::gpu
