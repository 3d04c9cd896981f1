#include "cpu/map.hpp"

#include <algorithm>
#include <optional>

#include "cpu/kernels/gather.hpp"
#include "cpu/machine.hpp"
#include "cpu/plan/mirror.hpp"
#include "cpu/plan/read_plan.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/plan/write_plan.hpp"
#include "cpu/routine.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/tile_reader.hpp"
#include "cpu/tile_writer.hpp"
#include "cpu/workspace.hpp"

namespace transom::cpu {
namespace {

/// What the threads share.
struct MapPlan {
  MapPlan(expr::Map const& step, Tuning const& tuning)
      : nest(step.nest),
        routine(compile(step.program.instructions, step.scalars)),
        tiling(plan_tiling(with_leading_inputs(nest), tuning, find_mirror(nest))) {
    Dims const& box = tiling.box;
    std::size_t const row_rank = choose_row_rank(nest, box, routine.widest, nest.rank());
    read =
        plan_read(nest, box, plan_rows(box, row_rank, longest_strip(routine)), tuning.staged, vector_bytes());
    if (tuning.staged || access_to(nest.output(), box, row_rank) != Access::in_place) {
      // Rows are stored one after another, so they cannot evict each other and need no padding.
      stage = {dense_strides(box, nest.output().element_size), volume(box) * nest.output().element_size};
      write = plan_write(nest.output(), tiling, stage, tuning.streaming);
    }
  }

  [[nodiscard]] Reading reading() const { return {nest, tiling.box, read, routine}; }

  LoopNest const& nest;
  Routine routine;
  Tiling tiling;
  ReadPlan read;
  Stage stage;
  std::optional<WritePlan> write;  ///< Without one, results go straight to the output.
};

/// One thread's part.
class alignas(2 * line_bytes) Mapper {
 public:
  static std::int64_t scratch_bytes(MapPlan const& plan) {
    return TileReader::scratch_bytes(plan.reading()) +
           (plan.write ? TileWriter::scratch_bytes(*plan.write, plan.stage) : 0);
  }

  Mapper(MapPlan const& plan, Arena arena) : plan_(plan), reader_(plan.reading(), arena) {
    if (plan.write) writer_.emplace(*plan.write, plan.stage, arena);
  }

  /// Computes the tiles at these positions of the walk.
  void run(IndexRange positions) {
    LoopNest::Operand const& out = plan_.nest.output();
    if (writer_) reader_.keep_going({write_more, &*writer_}, plan_.stage.bytes);
    for_each_tile(plan_.tiling, positions, [&](Tile const& tile, std::optional<Tile> const& upcoming) {
      std::byte* const to = writer_ ? writer_->stage() : address_of(tile, out);
      reader_.read(tile, upcoming, writer_ ? plan_.stage.strides : out.strides,
                   [&](Strip const& strip, Evaluator const& evaluator) {
                     evaluator.run_into(to + strip.row + strip.start * out.element_size, strip.count);
                   });
      if (writer_) writer_->begin(tile, address_of(tile, out));
    });
    if (writer_) writer_->flush();
  }

 private:
  static void write_more(void* writer, std::int64_t bytes) {
    static_cast<TileWriter*>(writer)->advance(bytes);
  }

  MapPlan const& plan_;
  TileReader reader_;
  std::optional<TileWriter> writer_;
};

}  // namespace

void map(expr::Map const& step, Tuning const& tuning) {
  if (step.nest.rank() == 0) {
    LoopNest row = step.nest;
    row.extents.push_back(1);
    for (auto& operand : row.operands) operand.strides.push_back(operand.element_size);
    return map({step.program, step.scalars, row}, tuning);
  }
  MapPlan const plan(step, tuning);
  Workers<Mapper> mappers(plan, tuning.threads);
  // Half of a mirrored walk is empty, which leaves equal parts of it with unequal work.
  std::int64_t const tasks = plan.tiling.mirror && tuning.threads > 1 ? 4 * tuning.tasks : tuning.tasks;
  parallel_for(tasks, tuning.threads, [&](std::int64_t task, int slot) {
    mappers[slot].run(part_of(plan.tiling.positions, task, tasks));
  });
}

void map(expr::Map const& step) { map(step, tune_here(equivalent_copy_bytes(step.nest))); }

}  // namespace transom::cpu
