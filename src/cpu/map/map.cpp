#include "cpu/map/map.hpp"

#include <algorithm>
#include <optional>

#include "core/overlap.hpp"
#include "cpu/map/program.hpp"
#include "cpu/map/read_plan.hpp"
#include "cpu/map/strip_writer.hpp"
#include "cpu/map/tile_reader.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/gather.hpp"
#include "cpu/tile/tile_writer.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/tuning.hpp"
#include "cpu/tile/workspace.hpp"
#include "cpu/tile/write_plan.hpp"

namespace transom::cpu {
namespace {

/// What the threads share. Results go straight to the output unless there is a `stream` or a `scatter`.
struct MapPlan {
  MapPlan(expr::Map const& step, Tuning const& tuning)
      : nest(step.nest),
        program(compile(step.program.instructions)),
        tiling(plan_tiling(with_leading_inputs(nest), tuning, find_mirror(nest))) {
    Dims const& box = tiling.box;
    LoopNest::Operand const& out = nest.output();
    std::size_t const row_rank =
        choose_row_rank(nest.extents, nest.operands, box, program.widest, nest.rank());
    read =
        plan_read(nest, box, plan_rows(box, row_rank, longest_strip(program)), tuning.staged, vector_bytes());
    if (access_to(out, box, row_rank) != Access::in_place) {
      stage = {dense_strides(box, out.element_size), volume(box) * out.element_size};
      scatter = plan_write(out, tiling, stage, false);
    } else if (tuning.streaming && has_long_runs(out, nest.extents)) {
      std::int64_t const runs =
          volume(box) * out.element_size / leading_run(box, out.strides, out.element_size).bytes;
      stream = {read.rows.strip * out.element_size, runs, runs * (tiling.panel_tiles + 1)};
    }
  }

  [[nodiscard]] bool gathers_from_output() const {
    for (std::size_t index = 0; index < read.inputs.size(); ++index) {
      if (read.inputs[index].access == Access::gathered && nest.input(index).data == nest.output().data)
        return true;
    }
    return false;
  }

  LoopNest nest;
  LoopProgram program;
  Tiling tiling;
  ReadPlan read;
  std::optional<StripPlan> stream;
  std::optional<WritePlan> scatter;  ///< From the stage, for an output with gaps in its rows.
  Stage stage;
};

/// One thread's part.
class alignas(2 * line_bytes) Mapper {
 public:
  static std::int64_t scratch_bytes(MapPlan const& plan) {
    return TileReader::scratch_bytes({plan.nest, plan.tiling.box, plan.read, plan.program}) +
           (plan.stream ? StripWriter::scratch_bytes(*plan.stream) : 0) +
           (plan.scatter ? TileWriter::scratch_bytes(*plan.scatter, plan.stage) : 0);
  }

  /// `nest` is the plan's, bound.
  Mapper(MapPlan const& plan, Arena arena, LoopNest const& nest, std::span<expr::Value const> scalars)
      : plan_(plan),
        out_(nest.output()),
        reader_({nest, plan.tiling.box, plan.read, plan.program, scalars},
                plan.scatter ? plan.stage.strides : plan.nest.output().strides, arena) {
    if (plan.stream) {
      streamer_.emplace(*plan.stream, arena);
      reader_.leave_prefetching(plan.nest.output().element_size);
    }
    if (plan.scatter) scatterer_.emplace(*plan.scatter, plan.stage, arena);
  }

  /// Computes the tiles at these positions of the walk.
  void run(IndexRange positions) {
    LoopNest::Operand const& out = out_;
    for_each_tile(plan_.tiling, positions, [&](Tile const& tile, std::optional<Tile> const& upcoming) {
      std::byte* const corner = scatterer_ ? scatterer_->stage() : address_of(tile, out);
      if (streamer_) streamer_->begin(tile);
      reader_.read(tile, upcoming,
                   [this, corner, size = out.element_size](Strip const& strip, Evaluator const& evaluator) {
                     std::byte* const to = corner + strip.row + strip.start * size;
                     evaluator.run_into(streamer_ ? streamer_->buffer() : to, strip.count);
                     if (streamer_) streamer_->write(to, strip.count * size, strip.ahead);
                   });
      if (scatterer_) scatterer_->begin(tile, address_of(tile, out));
    });
    if (streamer_) streamer_->flush();
    if (scatterer_) scatterer_->flush();
  }

 private:
  MapPlan const& plan_;
  LoopNest::Operand const& out_;
  TileReader reader_;
  std::optional<StripWriter> streamer_;
  std::optional<TileWriter> scatterer_;
};

Task plan_tuned_map(expr::Map const& step, Tuning const& tuning);

/// A gather also reads what its tile repeats. If that is the output, no other thread may be writing there.
Task plan_slices(expr::Map const& step, Tuning const& tuning) {
  Tuning alone = tuning;
  alone.tasks = alone.threads = 1;
  std::size_t const axis = step.nest.rank() - 1;
  std::int64_t const tasks = std::min(tuning.tasks, step.nest.extents[axis]);
  return [=, program = step.program, nest = step.nest](Bindings const& bind, ScratchSource const& scratch) {
    parallel_for(tasks, tuning.threads, [&](std::int64_t task) {
      LoopNest const part = slice(nest, axis, part_of(nest.extents[axis], task, tasks));
      plan_tuned_map({program, {}, part}, alone)(bind, scratch);
    });
  };
}

Task plan_tuned_map(expr::Map const& step, Tuning const& tuning) {
  if (step.nest.rank() == 0) {
    LoopNest row = step.nest;
    row.extents.push_back(1);
    for (auto& operand : row.operands) operand.strides.push_back(operand.element_size);
    return plan_tuned_map({step.program, {}, row}, tuning);
  }
  // Each task should have a tile, even if its arithmetic takes far longer than its bytes do.
  Tuning fitted = tuning;
  std::int64_t const share = step.nest.size() * step.nest.output().element_size / tuning.tasks;
  if (tuning.tasks > 1) fitted.tile_bytes = std::min(tuning.tile_bytes, std::max<std::int64_t>(share, 4096));
  MapPlan made(step, fitted);
  if (tuning.threads > 1 && made.gathers_from_output()) return plan_slices(step, tuning);
  // Half of a mirrored walk is empty, which leaves equal parts of it with unequal work.
  std::int64_t const tasks = made.tiling.mirror && tuning.threads > 1 ? 4 * tuning.tasks : tuning.tasks;
  return [plan = std::move(made), tasks, threads = tuning.threads](Bindings const& bind,
                                                                   ScratchSource const& /*scratch*/) {
    LoopNest const nest = bind(plan.nest);
    Workers<Mapper> mappers(plan, threads, nest, bind.scalars);
    parallel_for(tasks, threads, [&](std::int64_t task, int slot) {
      mappers[slot].run(part_of(plan.tiling.positions, task, tasks));
    });
  };
}

/// Streaming saves reading the output. That repays its extra pass if the output is much of the traffic, or if
/// there are threads enough to keep the memory busy.
bool gains_by_streaming(LoopNest const& nest, Tuning const& tuning) {
  std::int64_t bytes = 0;
  for (auto const& operand : nest.operands) bytes += operand.element_size;
  return tuning.staged && 5 * nest.output().element_size * tuning.threads >= 2 * bytes;
}

/// Other arrays that are contiguous alike, or one number, need no tiles, and their registers fit on the
/// stack.
std::optional<Task> plan_flat_map(expr::Map const& step, Tuning const& tuning) {
  constexpr std::int64_t stack_bytes = 20 << 10;
  LoopNest const& nest = step.nest;
  auto const is_contiguous = [](auto const& operand) { return operand.strides[0] == operand.element_size; };
  if (nest.rank() > 1 || gains_by_streaming(nest, tuning)) return std::nullopt;
  auto const is_number = [](auto const& operand) {
    return !operand.strides.empty() && operand.strides[0] == 0;
  };
  std::int64_t const numbers = std::ranges::count_if(std::span(nest.operands).subspan(1), is_number);
  if (nest.rank() == 1 &&
      std::ranges::count_if(nest.operands, is_contiguous) + numbers != std::ssize(nest.operands))
    return std::nullopt;
  LoopProgram compiled = compile(step.program.instructions);
  std::int64_t const strip = std::min(longest_strip(compiled) / line_bytes * line_bytes, nest.size());
  if (strip == 0 ||
      Evaluator::scratch_bytes(compiled, strip) + numbers * Arena::room_for(strip * compiled.widest) >
          stack_bytes)
    return std::nullopt;
  return [nest, is_number, size = nest.size(), program = std::move(compiled), strip, tuning](
             Bindings const& bind, ScratchSource const& /*scratch*/) {
    auto const run = [&](std::int64_t begin, std::int64_t end) {
      alignas(line_bytes) std::array<std::byte, stack_bytes> memory;
      Arena arena(memory.data());
      Evaluator evaluator(program, bind.scalars, strip, arena);
      for (std::size_t index = 0; index + 1 < nest.operands.size(); ++index) {
        LoopNest::Operand const& input = nest.input(index);
        if (!is_number(input)) continue;
        std::byte* const copies = arena.take(strip * input.element_size);
        fill_loop(input.element_size)(copies, bind(input.data), strip);
        evaluator.set_input(index, copies);
      }
      // A short first strip aligns the output, and with it the inputs from the same allocator.
      std::int64_t const size_out = nest.output().element_size;
      std::int64_t count = strip;
      if (end - begin > 4 * strip)
        count -= offset_in_line(bind(nest.output().data) + begin * size_out) / size_out;
      for (std::int64_t at = begin; at < end; at += std::exchange(count, strip)) {
        auto const strip_of = [&](auto const& operand) {
          return bind(operand.data) + at * operand.element_size;
        };
        for (std::size_t index = 0; index + 1 < nest.operands.size(); ++index) {
          if (!is_number(nest.input(index))) evaluator.set_input(index, strip_of(nest.input(index)));
        }
        evaluator.run_into(strip_of(nest.output()), std::min(count, end - at));
      }
    };
    if (tuning.tasks == 1) return run(0, size);
    parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
      auto const [first, last] = part_of(divide_up(size, strip), task, tuning.tasks);
      run(first * strip, std::min(last * strip, size));
    });
  };
}

}  // namespace

Task plan_map(expr::Map const& step) {
  return plan_map(step, for_program(tune_here(work_of(step.program, step.nest))));
}

Task plan_map(expr::Map const& step, Tuning const& tuning) {
  if (std::optional<Task> flat = plan_flat_map(step, tuning)) return std::move(*flat);
  return plan_tuned_map(step, tuning);
}

void map(expr::Map const& step, Tuning const& tuning) {
  plan_tuned_map(step, tuning)({.scalars = step.scalars}, {});
}

void map(expr::Map const& step) { plan_map(step)({.scalars = step.scalars}, {}); }

}  // namespace transom::cpu
