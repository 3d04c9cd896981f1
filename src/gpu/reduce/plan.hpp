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
  /// Whether one block takes all the tiles of a span, even where a cluster could.
  bool sweeps = false;
  int row_threads = 0;  ///< If not 0, the tile has packed rows, and so many threads share each.
};

/// A reduction is a fusion with one result.
expr::Fusion fusion_of(expr::Reduction const& step);

/// So is a map, which is then computed in its inputs' layout. That is the better way if they agree on one and
/// some are broadcast, as a block's scale is: staged, each would fill a whole tile.
std::optional<expr::Fusion> turned_map(expr::Map const& step);

/// Nothing if a block of that shape would not fit the GPU, or the tiles are too many. Where there are partial
/// results, the plan's outputs are yet to be set.
std::optional<ProgramPlan> plan_fusion(expr::Fusion const& step, ReduceShape shape,
                                       arch::GpuLimits const& gpu);

/// In the best shape that fits.
std::optional<ProgramPlan> plan_fusion(expr::Fusion const& step, arch::GpuLimits const& gpu);

/// Whether a fusion with inner reductions has a plan, and that is faster than passes of their own.
bool is_worth_chaining(expr::Fusion const& step, arch::GpuLimits const& gpu);

/// What the kernel of a plan computes.
KernelProgram program_of(expr::Fusion const& step, ProgramPlan const& plan);

/// The scratch for all the partial results of one of a plan's reductions.
std::size_t partial_bytes(expr::Fusion const& step, std::size_t which, ProgramPlan const& plan);

/// The reduction of those.
class NextRound {
 public:
  NextRound(expr::Fusion const& previous, std::size_t which, ProgramPlan const& plan, std::byte* partials);

  [[nodiscard]] expr::Reduction step() const { return {program_, {}, nest_, reduction_, output_type_}; }

 private:
  expr::Program program_;
  LoopNest nest_;
  Reduce reduction_;
  Type output_type_;
};

}  // namespace transom::gpu
