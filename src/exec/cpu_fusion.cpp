#include "exec/cpu_fusion.hpp"

#include <algorithm>
#include <utility>

#include "cpu/map/map.hpp"
#include "cpu/reduce/reduce.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "exec/boxes.hpp"
#include "exec/device/memory.hpp"
#include "expr/lower/backend.hpp"

namespace transom::exec {
namespace {

/// Each box has so many terms of a result, if there are, so that the partial results are few.
constexpr std::int64_t terms_in_a_box = 256;

class BoxedFusion {
 public:
  BoxedFusion(expr::Fusion const& step, Grid grid, cpu::Tuning const& tuning)
      : program_(step.program),
        nest_(step.nest),
        results_(step.results),
        inner_(step.inner),
        grid_(std::move(grid)),
        tuning_(tuning) {}

  void operator()(Bindings const& bind, ScratchSource const& scratch) const {
    expr::Fusion whole{program_, bind.scalars, bind(nest_), results_, inner_};
    for (expr::Fusion::Result& result : whole.results) result.target.data = bind(result.target.data);
    std::vector<expr::Fusion::Result> const finals = whole.results;
    Dims const counts = partial_counts();
    for (expr::Fusion::Result& result : whole.results) {
      if (!result.reduction) continue;
      result.output_type = program_.instructions[result.value].type;
      std::int64_t bytes = result.target.element_size = size_of(result.output_type);
      for (std::size_t axis = 0; axis < counts.size(); ++axis)
        result.target.strides[axis] = std::exchange(bytes, bytes * counts[axis]);
      result.target.data = scratch(bytes);
    }

    cpu::parallel_for(grid_.size(), tuning_.threads,
                      [&](std::int64_t index) { run_box(whole, grid_[index]); });

    for (std::size_t which = 0; which < finals.size() && finals[which].reduction; ++which) {
      expr::Program as_they_are{{{.op = Op::input, .type = whole.results[which].output_type}}};
      expr::Fusion::Result result = finals[which];
      result.value = 0;
      expr::FusionPart const part(
          {as_they_are, {}, {counts, {result.target, whole.results[which].target}}, {result}}, result);
      part.reduces() ? cpu::reduce(part.reduction(), scratch) : cpu::map(part.map());
    }
  }

 private:
  [[nodiscard]] bool is_reduced(std::size_t axis) const { return nest_.output().strides[axis] == 0; }

  /// There is a partial result for each box along the reduced axes.
  [[nodiscard]] Dims partial_counts() const {
    Dims counts = nest_.extents;
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      if (is_reduced(axis)) counts[axis] = grid_.boxes_along(axis);
    }
    return counts;
  }

  void run_box(expr::Fusion step, Box const& box) const {
    step.nest.extents = box.extents;
    for (LoopNest::Operand& operand : step.nest.operands) operand.data += box.offset_in(operand);
    for (expr::Fusion::Result& result : step.results) {
      for (std::size_t axis = 0; axis < box.begin.size(); ++axis) {
        std::int64_t& stride = result.target.strides[axis];
        result.target.data += result.reduction && is_reduced(axis)
                                  ? box.begin[axis] / grid_.box[axis] * std::exchange(stride, 0)
                                  : box.begin[axis] * stride;
      }
    }
    Options const options;
    device::ScratchBlocks scratch(Device::cpu(), options);
    cpu::Tuning alone = tuning_;
    alone.tasks = alone.threads = 1;
    for (expr::Fusion::Result& total : step.inner) {
      total.target.strides = packed_strides(box.extents, total.target);
      total.target.data = scratch(bytes_in(box.extents, total.target));
    }
    for (auto const* const results : {&step.inner, &step.results}) {
      for (expr::Fusion::Result const& result : *results) {
        expr::FusionPart const part(step, result);
        part.reduces() ? cpu::reduce(part.reduction(), std::ref(scratch), alone)
                       : cpu::map(part.map(), alone);
      }
    }
  }

  expr::Program program_;
  LoopNest nest_;
  std::vector<expr::Fusion::Result> results_;
  std::vector<expr::Fusion::Result> inner_;
  Grid grid_;
  cpu::Tuning tuning_;
};

/// With every result among its operands.
LoopNest whole_nest(expr::Fusion const& step) {
  LoopNest all = step.nest;
  for (expr::Fusion::Result const& result : std::span(step.results).subspan(1))
    all.operands.push_back(result.target);
  return all;
}

std::int64_t all_bytes_in(Dims const& box, LoopNest const& nest) {
  std::int64_t bytes = 0;
  for (LoopNest::Operand const& operand : nest.operands) bytes += bytes_in(box, operand);
  return bytes;
}

/// A store that repeats has its spans whole, since those of the inner reductions that it needs are.
Grid boxes_of(expr::Fusion const& step, LoopNest const& all, std::int64_t box_bytes) {
  Dims spanned;
  for (std::size_t axis = 0; axis < all.rank(); ++axis) {
    if (std::ranges::any_of(step.inner, [&](auto const& total) { return total.target.strides[axis] == 0; }))
      spanned.push_back(static_cast<std::int64_t>(axis));
  }
  return boxes_for(all, box_bytes, step.results[0].reduction ? terms_in_a_box : 1, spanned);
}

}  // namespace

bool cpu_holds_spans(expr::Fusion const& step, std::int64_t box_bytes) {
  LoopNest const all = whole_nest(step);
  if (all_bytes_in(all.extents, all) <= 2 * box_bytes) return false;
  // Short runs would defeat the prefetcher, and a few boxes leave threads idle. The number of those must not
  // decide, or a sum's bits would depend on it.
  constexpr std::int64_t fewest_boxes = 16;
  Grid const grid = boxes_of(step, all, box_bytes);
  auto const has_long_runs = [&](LoopNest::Operand const& operand) {
    return bytes_in(grid.box, operand) < box_bytes / 16 ||
           run_in(grid.box, operand).bytes >= box_bytes / 4096;
  };
  return all_bytes_in(grid.box, all) <= box_bytes && grid.size() >= fewest_boxes &&
         std::ranges::all_of(all.operands, has_long_runs);
}

std::optional<cpu::Task> plan_cpu_fusion(expr::Fusion const& step, std::int64_t box_bytes) {
  LoopNest const all = whole_nest(step);
  std::int64_t const bytes = all_bytes_in(all.extents, all);
  if (bytes <= 2 * box_bytes) return std::nullopt;
  return BoxedFusion(step, boxes_of(step, all, box_bytes), cpu::for_program(cpu::tune_here(bytes / 2)));
}

}  // namespace transom::exec
