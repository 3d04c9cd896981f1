#include "cpu/reduce/reduce.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "cpu/copy/copy.hpp"
#include "cpu/map/program.hpp"
#include "cpu/map/tile_reader.hpp"
#include "cpu/reduce/accumulators.hpp"
#include "cpu/reduce/layout.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/gather.hpp"
#include "cpu/tile/tuning.hpp"
#include "cpu/tile/workspace.hpp"

namespace transom::cpu {
namespace {

/// The instructions that make the terms. A last cast is left out if the reduction's loops do it as they load.
std::span<expr::Instruction const> term_instructions(expr::Reduction const& step) {
  std::span const all = step.program.instructions;
  bool const done_in_loads =
      all.back().op == Op::cast &&
      reduce_loops({combine_of(step.reduction), step.program.argument_type(all.back()), step.program.type()});
  return done_in_loads ? all.first(all.size() - 1) : all;
}

/// What the threads share.
struct ReductionPlan {
  ReductionPlan(expr::Reduction const& step, Tuning const& tuning)
      : settles(step.program.type() == Type::boolean),
        program(compile(term_instructions(step))),
        combiner(step.reduction, term_instructions(step).back().type, step.program.type()),
        layout(plan_reduce_layout(step.nest, sizes(step.nest), tuning)),
        read(plan_read(layout.nest, layout.tiling.box, layout.rows, tuning.staged, vector_bytes())) {
    if (step.output_type != step.program.type())
      cast = fastest_loop({Op::cast, step.program.type(), step.output_type});
  }

  [[nodiscard]] ReduceSizes sizes(LoopNest const& nest) const {
    ReduceSizes found{.accumulator = combiner.size,
                      .widest = program.widest,
                      .longest_strip = longest_strip(program),
                      .shortest_segment = combiner.terms.shortest_along,
                      .stack = 1};
    if (program.steps.empty() && nest.operands.size() == 2) {
      // The terms are the input as it is, so there are no registers to keep in cache.
      constexpr std::int64_t strip_bytes = 8192;
      found.longest_strip = strip_bytes / std::max(program.widest, combiner.size / 2);
      if (combiner.terms.stacked != nullptr) found.stack = ReduceLoops::stack;
    }
    return found;
  }

  bool settles;
  LoopProgram program;
  Combiner combiner;
  ReduceLayout layout;
  ReadPlan read;
  std::optional<Loop> cast;  ///< To the output's type.
};

/// One thread's part.
class alignas(2 * line_bytes) Reducer {
 public:
  static std::int64_t scratch_bytes(ReductionPlan const& plan) {
    return TileReader::scratch_bytes({plan.layout.nest, plan.layout.tiling.box, plan.read, plan.program}) +
           Accumulators::scratch_bytes(plan.layout, plan.combiner) + Arena::room_for(cast_bytes(plan));
  }

  /// `nest` is the plan's, bound.
  Reducer(ReductionPlan const& plan, Arena arena, LoopNest const& nest, std::span<expr::Value const> scalars)
      : plan_(plan),
        out_(nest.output()),
        reader_({nest, plan.layout.tiling.box, plan.read, plan.program, scalars}, plan.layout.row_strides,
                arena),
        accumulators_(plan.layout, plan.combiner, arena),
        cast_results_(arena.take(cast_bytes(plan))) {
    copy_.operands.resize(2);
    if (plan.combiner.terms.along != nullptr) reader_.leave_prefetching(plan.combiner.term_size);
  }

  /// Reduces the tiles at these positions of the walk in runs of `tiles`, and calls `finish(tile, totals)` at
  /// the end of each run.
  template <class Finish>
  void reduce(IndexRange positions, std::int64_t tiles, Finish const& finish) {
    std::int64_t done = 0;
    if (plan_.settles) return settle(positions, tiles, finish);
    for_each_tile(plan_.layout.tiling, positions, [&](Tile const& tile, std::optional<Tile> const& upcoming) {
      if (done == 0) accumulators_.clear();
      reader_.read(tile, upcoming, [&](Strip const& strip, Evaluator const& evaluator) {
        accumulators_.take(strip, evaluator.run(strip.count));
      });
      if (++done < tiles) return;
      finish(tile, accumulators_.finish());
      done = 0;
    });
  }

  /// Writes the box of the output that `tile` belongs to, but for what it repeats.
  void write(Tile const& tile, std::byte* totals) {
    if (plan_.cast) {
      (*plan_.cast)(cast_results_, totals, nullptr, nullptr, plan_.layout.outputs_per_box());
      totals = cast_results_;
    }
    LoopNest::Operand const& out = out_;
    LoopNest::Operand& to = copy_.operands[0] = {out.data, out.element_size, {}};
    LoopNest::Operand& from = copy_.operands[1] = {totals, out.element_size, {}};
    copy_.extents = {};
    std::int64_t stride = out.element_size;
    for (std::size_t axis = 0; axis < out.strides.size(); ++axis) {
      if (out.strides[axis] == 0) continue;
      std::int64_t const extent = plan_.layout.tiling.box[axis] - tile.repeated[axis];
      to.data += (tile.origin[axis] + tile.repeated[axis]) * out.strides[axis];
      from.data += tile.repeated[axis] * stride;
      if (out.strides[axis] == to.element_size && stride == to.element_size) {
        from.element_size = to.element_size *= extent;
      } else if (extent > 1) {
        copy_.extents.push_back(extent);
        to.strides.push_back(out.strides[axis]);
        from.strides.push_back(stride);
      }
      stride *= plan_.layout.tiling.box[axis];
    }
    copy_unplanned(copy_);
  }

 private:
  /// The same for `any` and `all`, which stop reading once they know.
  template <class Finish>
  void settle(IndexRange positions, std::int64_t tiles, Finish const& finish) {
    for (std::int64_t first = positions.begin; first < positions.end; first += tiles) {
      accumulators_.clear();
      bool is_settled = false;
      for (std::int64_t at = first; at < first + tiles && !is_settled; ++at) {
        std::int64_t strips = 0;
        reader_.read(*tile_at(plan_.layout.tiling, at), std::nullopt,
                     [&](Strip const& strip, Evaluator const& evaluator) {
                       if (!accumulators_.is_settled(strip))
                         accumulators_.take(strip, evaluator.run(strip.count));
                       return is_settled = std::has_single_bit(static_cast<std::uint64_t>(++strips)) &&
                                           accumulators_.are_settled();
                     });
      }
      finish(*tile_at(plan_.layout.tiling, first), accumulators_.finish());
    }
  }

  static std::int64_t cast_bytes(ReductionPlan const& plan) {
    return plan.cast ? plan.layout.outputs_per_box() * plan.layout.nest.output().element_size : 0;
  }

  ReductionPlan const& plan_;
  LoopNest::Operand const& out_;
  TileReader reader_;
  Accumulators accumulators_;
  std::byte* cast_results_;
  LoopNest copy_;
};

void reduce_whole_boxes(ReductionPlan const& plan, Workers<Reducer>& reducers, Tuning const& tuning) {
  std::int64_t const tiles = plan.layout.tiles_per_box;
  std::int64_t const tasks = std::min(tuning.tasks, plan.layout.boxes);
  parallel_for(tasks, tuning.threads, [&](std::int64_t task, int slot) {
    auto const [begin, end] = part_of(plan.layout.boxes, task, tasks);
    reducers[slot].reduce({begin * tiles, end * tiles}, tiles,
                          [&](Tile const& tile, std::byte* totals) { reducers[slot].write(tile, totals); });
  });
}

void reduce_in_parts(ReductionPlan const& plan, Workers<Reducer>& reducers, Tuning const& tuning,
                     ScratchSource const& scratch) {
  ReduceLayout const& layout = plan.layout;
  std::int64_t const part_bytes = layout.outputs_per_box() * plan.combiner.size;
  std::byte* const partial = scratch(layout.boxes * layout.parts * part_bytes);
  parallel_for(layout.boxes * layout.parts, tuning.threads, [&](std::int64_t task, int slot) {
    std::int64_t const first = task / layout.parts * layout.tiles_per_box;
    auto const [begin, end] = part_of(layout.tiles_per_box, task % layout.parts, layout.parts);
    reducers[slot].reduce({first + begin, first + end}, end - begin,
                          [&](Tile const& /*tile*/, std::byte* totals) {
                            std::memcpy(partial + task * part_bytes, totals, part_bytes);
                          });
  });
  int const threads = layout.boxes * layout.parts * part_bytes > small_bytes ? tuning.threads : 1;
  parallel_for(layout.boxes, threads, [&](std::int64_t box, int slot) {
    std::byte* const totals = partial + box * layout.parts * part_bytes;
    plan.combiner.merge_rows(totals, layout.parts, layout.outputs_per_box());
    reducers[slot].write(*tile_at(layout.tiling, box * layout.tiles_per_box), totals);
  });
}

Task plan_for_this_machine(expr::Reduction const& step) {
  Work const work = work_of(step.program, step.nest);
  Tuning tuning = for_program(tune_here(work));
  tuning.tasks = reduction_tasks(work);
  return plan_reduction(step, tuning);
}

/// The first few terms of each result, if those are a small part of an `any` or an `all`.
std::optional<LoopNest> first_terms(expr::Reduction const& step) {
  constexpr std::int64_t wanted = line_bytes;
  if (step.program.type() != Type::boolean || step.output_type != Type::boolean ||
      step.nest.size() < small_bytes / 8)
    return std::nullopt;
  LoopNest nest = step.nest;
  std::int64_t terms = 1;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    if (nest.output().strides[axis] == 0)
      terms *= nest.extents[axis] = std::min(nest.extents[axis], std::max<std::int64_t>(wanted / terms, 2));
  }
  return 16 * nest.size() <= step.nest.size() ? std::optional(nest) : std::nullopt;
}

/// Whether each bool of the output is that one.
bool is_all(LoopNest const& nest, bool value) {
  LoopNest::Operand const& out = nest.output();
  Dims index = nest.extents;
  std::ranges::fill(index, 0);
  std::byte const* place = out.data;
  for (std::size_t axis = 0; axis < nest.rank();) {
    if (*place != std::byte{value}) return false;
    for (axis = 0; axis < nest.rank() && (out.strides[axis] == 0 || index[axis] + 1 == nest.extents[axis]);
         ++axis)
      place -= std::exchange(index[axis], 0) * out.strides[axis];
    if (axis == nest.rank()) break;
    ++index[axis];
    place += out.strides[axis];
  }
  return true;
}

}  // namespace

Task plan_reduction(expr::Reduction const& step, Tuning const& tuning) {
  return [plan = ReductionPlan(step, tuning), tuning](Bindings const& bind, ScratchSource const& scratch) {
    LoopNest const nest = bind(plan.layout.nest);
    auto const threads =
        static_cast<int>(std::min<std::int64_t>(tuning.threads, plan.layout.boxes * plan.layout.parts));
    Workers<Reducer> reducers(plan, threads, nest, bind.scalars);
    if (plan.layout.parts == 1) {
      reduce_whole_boxes(plan, reducers, tuning);
    } else {
      reduce_in_parts(plan, reducers, tuning, scratch);
    }
  };
}

Task plan_reduction(expr::Reduction const& step) {
  Task whole = plan_for_this_machine(step);
  std::optional<LoopNest> const start = first_terms(step);
  if (!start) return whole;
  return
      [whole = std::move(whole), nest = *start, decisive = step.reduction == Reduce::max,
       probe = plan_for_this_machine({step.program, step.scalars, *start, step.reduction, step.output_type})](
          Bindings const& bind, ScratchSource const& scratch) {
        probe(bind, scratch);
        if (!is_all(bind(nest), decisive)) whole(bind, scratch);
      };
}

void reduce(expr::Reduction const& step, ScratchSource const& scratch, Tuning const& tuning) {
  plan_reduction(step, tuning)({.scalars = step.scalars}, scratch);
}

void reduce(expr::Reduction const& step, ScratchSource const& scratch) {
  plan_reduction(step)({.scalars = step.scalars}, scratch);
}

}  // namespace transom::cpu
