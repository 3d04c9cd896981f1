#include "cpu/staged_copy.hpp"

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cpu/kernels/gather.hpp"
#include "cpu/plan/footprint.hpp"
#include "cpu/plan/gather_plan.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/plan/write_plan.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/tile_prefetcher.hpp"
#include "cpu/tile_writer.hpp"

namespace transom::cpu {
namespace {

/// What the threads share.
struct Plan {
  Plan(LoopNest const& nest, Tuning const& tuning)
      : out(nest.output()),
        in(nest.input()),
        tiling(plan_tiling(nest, tuning)),
        stage(plan_stage(tiling.box, out)),
        gather(plan_gather(tiling.box, in, stage.strides, vector_bytes())),
        footprint(plan_footprint(tiling.box, in, gather)),
        write(plan_write(out, tiling, stage, tuning.streaming)) {}

  LoopNest::Operand const& out;
  LoopNest::Operand const& in;
  Tiling tiling;
  Stage stage;
  GatherPlan gather;
  Footprint footprint;
  WritePlan write;
};

/// One thread's part. It is aligned so that no two threads write to one pair of cache lines.
class alignas(2 * line_bytes) Pipeline {
 public:
  /// The scratch holds a spare line, two stages, another spare line, and the tails.
  static std::int64_t scratch_bytes(Plan const& plan) {
    return tails_offset(plan) + round_up(plan.write.tails * std::int64_t{sizeof(PartLine)}, line_bytes);
  }

  Pipeline(Plan const& plan, std::byte* scratch)
      : plan_(plan),
        prefetcher_(plan.footprint, volume(plan.tiling.box) * plan.out.element_size),
        writer_(plan.write, make_tails(scratch + tails_offset(plan), plan.write.tails)),
        filling_(scratch + line_bytes),
        emptying_(filling_ + round_up(plan.stage.bytes, line_bytes)) {}

  /// Copies the tiles at these positions of the walk.
  void run(IndexRange positions) {
    for (std::optional<Tile> tile = next_tile(positions); tile;) {
      std::optional<Tile> const upcoming = next_tile(positions);
      std::byte const* const from = address_of(*tile, plan_.in);
      prefetcher_.begin(from, upcoming ? address_of(*upcoming, plan_.in) : nullptr);
      gather(plan_.gather, filling_, from, {advance, this});
      writer_.begin(*tile, address_of(*tile, plan_.out), filling_);
      std::swap(filling_, emptying_);
      tile = upcoming;
    }
    writer_.flush();
  }

 private:
  static std::int64_t tails_offset(Plan const& plan) {
    return 2 * (line_bytes + round_up(plan.stage.bytes, line_bytes));
  }

  static std::span<PartLine> make_tails(void* memory, std::size_t count) {
    std::span const tails(static_cast<PartLine*>(memory), count);
    std::ranges::uninitialized_default_construct(tails);
    return tails;
  }

  static void advance(void* state, std::int64_t bytes) {
    auto& self = *static_cast<Pipeline*>(state);
    self.prefetcher_.advance(bytes);
    self.writer_.advance(bytes);
  }

  std::optional<Tile> next_tile(IndexRange& positions) const {
    while (positions.begin < positions.end) {
      if (std::optional<Tile> tile = tile_at(plan_.tiling, positions.begin++)) return tile;
    }
    return std::nullopt;
  }

  Plan const& plan_;
  TilePrefetcher prefetcher_;
  TileWriter writer_;
  std::byte* filling_;
  std::byte* emptying_;
};

}  // namespace

void copy_staged(LoopNest const& nest, Tuning const& tuning) {
  Plan const plan(nest, tuning);

  // One allocation for all: malloc keeps a block of a size it has just seen, but would return several smaller
  // ones to the system, and faulting them in again takes longer than copying a megabyte.
  std::int64_t const each = Pipeline::scratch_bytes(plan);
  auto const memory = std::make_unique_for_overwrite<std::byte[]>(tuning.threads * each + line_bytes);
  std::byte* const scratch = memory.get() + line_bytes - offset_in_line(memory.get());
  std::vector<Pipeline> pipelines;
  pipelines.reserve(tuning.threads);
  for (int slot = 0; slot < tuning.threads; ++slot) pipelines.emplace_back(plan, scratch + slot * each);

  parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task, int slot) {
    pipelines[slot].run(part_of(plan.tiling.positions, task, tuning.tasks));
  });
}

}  // namespace transom::cpu
