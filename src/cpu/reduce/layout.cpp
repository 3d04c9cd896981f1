#include "cpu/reduce/layout.hpp"

#include <algorithm>

namespace transom::cpu {
namespace {

bool is_reduced(LoopNest const& nest, std::size_t axis) { return nest.output().strides[axis] == 0; }

/// Consecutive axes that are all reduced or all kept.
struct Group {
  std::size_t end;
  std::int64_t volume;
};

Group group_at(LoopNest const& nest, Dims const& extents, std::size_t begin) {
  Group group{begin, 1};
  while (group.end < nest.rank() && is_reduced(nest, group.end) == is_reduced(nest, begin)) {
    group.volume *= extents[group.end++];
  }
  return group;
}

/// Moves the axes in [middle, end) in front of those in [begin, middle).
void rotate_axes(LoopNest& nest, std::size_t begin, std::size_t middle, std::size_t end) {
  auto const rotate = [&](Dims& dims) {
    std::rotate(dims.begin() + begin, dims.begin() + middle, dims.begin() + end);
  };
  rotate(nest.extents);
  for (auto& operand : nest.operands) rotate(operand.strides);
}

/// A row spans at most two groups. In the order of memory those may be too short to be worth a loop, as when
/// the channels of an image are summed. Then kept axes are brought forward, and the gather transposes.
LoopNest with_long_rows(LoopNest nest, ReduceSizes const& sizes) {
  constexpr std::int64_t long_row = 256;
  std::int64_t const long_segment = std::max<std::int64_t>(4, sizes.shortest_segment);
  for (;;) {
    Group const first = group_at(nest, nest.extents, 0);
    Group const second = group_at(nest, nest.extents, first.end);
    bool const long_enough = second.end == nest.rank() || first.volume * second.volume >= long_row;
    if (is_reduced(nest, 0)) {
      if (first.end == nest.rank() || (first.volume >= long_segment && long_enough)) return nest;
      rotate_axes(nest, 0, first.end, second.end);
    } else {
      if (long_enough) return nest;
      rotate_axes(nest, first.end, second.end, group_at(nest, nest.extents, second.end).end);
    }
  }
}

/// How many terms each result has within `box`.
std::int64_t count_terms(LoopNest const& nest, Dims const& box) {
  std::int64_t terms = 1;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) terms *= is_reduced(nest, axis) ? box[axis] : 1;
  return terms;
}

/// Lengthens one side until the box holds about `capacity` elements, and the axis is cut into equal tiles.
void lengthen(Dims& box, std::size_t axis, std::int64_t extent, std::int64_t capacity,
              ReduceSizes const& sizes) {
  std::int64_t const room = capacity / volume(box);
  if (room < 2) return;
  std::int64_t const side = divide_up(extent, divide_up(extent, box[axis] * room));
  box[axis] = std::min(extent, round_up(side, axis == 0 ? line_bytes : sizes.stack));
}

/// The map that writes `size` bytes for each term of a reduction.
LoopNest as_map(LoopNest nest, std::int64_t size) {
  nest.operands.push_back(nest.output());
  nest.operands[0] = {nullptr, size, dense_strides(nest.extents, size)};
  return with_leading_inputs(nest);
}

/// At first, the box is that of a map whose output has an accumulator for every element.
Dims choose_reduce_box(LoopNest const& nest, ReduceSizes const& sizes, Tuning const& tuning) {
  LoopNest const map = as_map(nest, sizes.accumulator);
  auto const contiguous = [](auto const& operand) { return operand.strides[0] == operand.element_size; };
  if (!std::ranges::all_of(map.operands, contiguous)) {
    // Terms share accumulators, so wide ones need not shorten the runs of narrow inputs.
    Dims const box = choose_box(as_map(nest, map.input().element_size), tuning);
    bool const fits = volume(box) / count_terms(nest, box) * sizes.accumulator <= tuning.tile_bytes;
    return fits ? box : choose_box(map, tuning);
  }
  Dims box = choose_box(map, tuning);

  // Nothing has to be transposed. The hardware reads some kilobytes past the end of each run, so long runs
  // are worth moving the accumulators to the second level of cache, unless they are seldom used.
  constexpr std::int64_t many_terms = 16;
  if (count_terms(nest, nest.extents) >= many_terms)
    lengthen(box, 0, nest.extents[0], (tuning.tile_bytes + tuning.tile_bytes / 8) / sizes.accumulator, sizes);
  // More terms for the same accumulators take up no cache, and spread the cost of starting a tile. Nor
  // do more rows, if each has one accumulator.
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    if (is_reduced(nest, axis) || is_reduced(nest, 0)) {
      lengthen(box, axis, nest.extents[axis], 2 * tuning.tile_bytes / sizes.widest, sizes);
    }
  }
  return box;
}

/// Each part leaves a set of accumulators in scratch, which must stay far smaller than the input. It may be
/// a little larger where the threads would otherwise lack work.
std::int64_t choose_parts(ReduceLayout const& plan, std::int64_t tasks) {
  constexpr std::int64_t few_tasks = 16;
  std::int64_t const terms = count_terms(plan.nest, plan.nest.extents);
  std::int64_t const affordable = std::max(terms / 512, std::min(terms / 64, few_tasks / plan.boxes));
  return std::max<std::int64_t>(1, std::min({tasks / plan.boxes, plan.tiles_per_box, affordable}));
}

void plan_reduce_walk(ReduceLayout& plan) {
  Tiling& tiling = plan.tiling;
  for (bool const reduced : {true, false}) {
    for (std::size_t axis = 0; axis < plan.nest.rank(); ++axis) {
      if (is_reduced(plan.nest, axis) != reduced) continue;
      std::int64_t const count = divide_up(tiling.extents[axis], tiling.box[axis]);
      if (count > 1) tiling.loops.push_back({axis, count, 1});
      tiling.positions *= count;
    }
    if (reduced) plan.tiles_per_box = tiling.positions;
  }
  plan.boxes = tiling.positions / plan.tiles_per_box;
}

void plan_reduce_rows(ReduceLayout& plan, ReduceSizes const& sizes) {
  LoopNest const& nest = plan.nest;
  Dims const& box = plan.tiling.box;
  Group const first = group_at(nest, box, 0);
  std::size_t const rank = choose_row_rank(nest.extents, std::span(nest.operands).subspan(1), box,
                                           sizes.widest, group_at(nest, box, first.end).end);
  bool const mixed = rank > first.end;
  plan.rows = plan_rows(box, rank, sizes.longest_strip, mixed ? first.volume : 1);
  if (is_reduced(nest, 0)) {
    plan.kind = mixed ? RowKind::segmented : RowKind::reduced;
    plan.segment = mixed ? first.volume : plan.rows.length;
  } else {
    plan.kind = mixed ? RowKind::wrapped : RowKind::kept;
    plan.segment = mixed ? plan.rows.length / first.volume : 1;
  }
  if (plan.kind == RowKind::kept && sizes.stack > 1 && rank < nest.rank() && box[rank] > 1 &&
      is_reduced(nest, rank) && access_to(nest.input(), box, rank) == Access::in_place) {
    plan.rows.stack = sizes.stack;
    plan.stack_stride = nest.input().strides[rank];
  }
  plan.kept_in_row = plan.rows.length / plan.segment;
  plan.width = plan.kind == RowKind::wrapped ? plan.rows.strip : plan.kept_in_row;

  plan.accumulator_rows = 1;
  plan.row_strides = filled(nest.rank(), 0);
  for (std::size_t axis = rank; axis < nest.rank(); ++axis) {
    if (is_reduced(nest, axis)) continue;
    plan.row_strides[axis] = plan.accumulator_rows;
    plan.accumulator_rows *= box[axis];
  }
}

}  // namespace

ReduceLayout plan_reduce_layout(LoopNest const& nest, ReduceSizes const& sizes, Tuning const& tuning) {
  ReduceLayout plan;
  plan.nest = with_long_rows(nest, sizes);
  plan.tiling.extents = plan.nest.extents;
  plan.tiling.box = choose_reduce_box(plan.nest, sizes, tuning);
  plan_reduce_walk(plan);
  plan.parts = choose_parts(plan, tuning.tasks);
  plan_reduce_rows(plan, sizes);
  return plan;
}

}  // namespace transom::cpu
