#include "cpu/copy/copy.hpp"

#include <optional>

#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/footprint.hpp"
#include "cpu/tile/gather.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/tile_prefetcher.hpp"
#include "cpu/tile/tile_writer.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/workspace.hpp"
#include "cpu/tile/write_plan.hpp"

namespace transom::cpu {
namespace {

/// What the threads share.
struct StagedPlan {
  StagedPlan(LoopNest const& nest, Tuning const& tuning)
      : out(nest.output()),
        in(nest.input()),
        tiling(plan_tiling(nest, tuning)),
        stage(plan_stage(tiling.box, out)),
        gather(plan_gather(tiling.box, in, stage.strides, vector_bytes())),
        footprint(plan_footprint(tiling.box, in, gather)),
        write(plan_write(out, tiling, stage, tuning.streaming)) {}

  LoopNest::Operand out;
  LoopNest::Operand in;
  Tiling tiling;
  Stage stage;
  GatherPlan gather;
  Footprint footprint;
  WritePlan write;
};

/// One thread's part.
class alignas(2 * line_bytes) Pipeline {
 public:
  static std::int64_t scratch_bytes(StagedPlan const& plan) {
    return TileWriter::scratch_bytes(plan.write, plan.stage);
  }

  Pipeline(StagedPlan const& plan, Arena arena, Bindings const& bind)
      : plan_(plan),
        out_(bind(plan.out.data)),
        in_(bind(plan.in.data)),
        prefetcher_(plan.footprint, volume(plan.tiling.box) * plan.out.element_size),
        writer_(plan.write, plan.stage, arena) {}

  /// Copies the tiles at these positions of the walk.
  void run(IndexRange positions) {
    for_each_tile(plan_.tiling, positions, [&](Tile const& tile, std::optional<Tile> const& upcoming) {
      std::byte const* const from = in_ + offset_of(tile.origin, plan_.in.strides);
      prefetcher_.begin(from, upcoming ? in_ + offset_of(upcoming->origin, plan_.in.strides) : nullptr);
      gather(plan_.gather, writer_.stage(), from, {advance, this});
      writer_.begin(tile, out_ + offset_of(tile.origin, plan_.out.strides));
    });
    writer_.flush();
  }

 private:
  static void advance(void* state, std::int64_t bytes) {
    auto& self = *static_cast<Pipeline*>(state);
    self.prefetcher_.advance(bytes);
    self.writer_.advance(bytes);
  }

  StagedPlan const& plan_;
  std::byte* out_;
  std::byte const* in_;
  TilePrefetcher prefetcher_;
  TileWriter writer_;
};

}  // namespace

Task plan_staged_copy(LoopNest const& nest, Tuning const& tuning) {
  return [plan = StagedPlan(nest, tuning), tuning](Bindings const& bind, ScratchSource const& /*scratch*/) {
    Workers<Pipeline> pipelines(plan, tuning.threads, bind);
    parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task, int slot) {
      pipelines[slot].run(part_of(plan.tiling.positions, task, tuning.tasks));
    });
  };
}

}  // namespace transom::cpu
