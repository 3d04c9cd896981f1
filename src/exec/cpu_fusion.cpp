#include "exec/cpu_fusion.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/map/read_plan.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "exec/box_program.hpp"
#include "exec/boxes.hpp"

namespace transom::exec {
namespace {

/// Each box has so many terms of a result, if there are, so that the partial results are few.
constexpr std::int64_t terms_in_a_box = 256;

class BoxedFusion {
 public:
  BoxedFusion(expr::Fusion const& step, Grid grid, cpu::Tuning const& tuning)
      : nest_(step.nest),
        grid_(std::move(grid)),
        threads_(static_cast<int>(std::min<std::int64_t>(tuning.threads, grid_.size()))) {
    expr::Fusion box = step;
    for (expr::Fusion::Result& result : box.results) {
      if (result.reduction) add_partial_results(step.program, result);
      targets_.push_back(result.target);
      for (std::size_t axis = 0; result.reduction && axis < nest_.rank(); ++axis) {
        if (is_reduced(axis)) result.target.strides[axis] = 0;
      }
    }
    // Boxes differ only where they are the last along an axis.
    std::vector<Dims> shapes{grid_.box};
    for (std::size_t axis = 0; axis < nest_.rank(); ++axis) {
      std::int64_t const rest = nest_.extents[axis] % grid_.box[axis];
      for (std::size_t at = 0, count = shapes.size(); rest != 0 && at < count; ++at)
        shapes.emplace_back(Dims(shapes[at]))[axis] = rest;
    }
    for (Dims const& shape : shapes) {
      box.nest.extents = shape;
      programs_.emplace_back(shape, BoxProgram(box, tuning));
    }
  }

  void operator()(Bindings const& bind, ScratchSource const& scratch) const {
    std::vector<std::byte*> origins;
    for (LoopNest::Operand const& input : std::span(nest_.operands).subspan(1))
      origins.push_back(bind(input.data));
    std::size_t const inputs = origins.size();
    for (std::size_t at = 0; at < targets_.size(); ++at)
      origins.push_back(at < totals_.size() ? scratch(totals_[at].partial_bytes) : bind(targets_[at].data));
    std::int64_t const each = programs_[0].second.scratch_bytes();
    std::byte* memory = scratch(threads_ * each + cpu::line_bytes);
    memory += cpu::line_bytes - cpu::offset_in_line(memory);

    cpu::parallel_for(grid_.size(), threads_, [&](std::int64_t index, int slot) {
      Box const box = grid_[index];
      Box counted = box;
      for (std::size_t axis = 0; axis < nest_.rank(); ++axis)
        counted.begin[axis] /= is_reduced(axis) ? grid_.box[axis] : 1;
      std::vector<std::byte*> corners = origins;
      for (std::size_t at = 0; at < inputs; ++at) corners[at] += box.offset_in(nest_.input(at));
      for (std::size_t at = 0; at < targets_.size(); ++at)
        corners[inputs + at] += (at < totals_.size() ? counted : box).offset_in(targets_[at]);
      std::ranges::find(programs_, box.extents, &std::pair<Dims, BoxProgram>::first)
          ->second.run(corners, memory + slot * each, bind.scalars);
    });
    for (std::size_t at = 0; at < totals_.size(); ++at)
      totals_[at].finish.run(std::array{origins[inputs + at], bind(totals_[at].target)}, nullptr, {});
  }

 private:
  /// A reduction among the results, which come first.
  struct Total {
    std::int64_t partial_bytes;
    std::byte* target;
    BoxProgram finish;
  };

  [[nodiscard]] bool is_reduced(std::size_t axis) const { return nest_.output().strides[axis] == 0; }

  /// Makes it write one result for each box along the reduced axes, and plans what joins those.
  void add_partial_results(expr::Program const& program, expr::Fusion::Result& result) {
    expr::Fusion::Result whole = result;
    whole.value = 0;
    result.output_type = program.instructions[result.value].type;
    Dims counts = nest_.extents;
    std::int64_t bytes = result.target.element_size = size_of(result.output_type);
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      if (is_reduced(axis)) counts[axis] = grid_.boxes_along(axis);
      result.target.strides[axis] = std::exchange(bytes, bytes * counts[axis]);
    }
    expr::Program const as_they_are{{{.op = Op::input, .type = result.output_type}}};
    totals_.push_back({bytes,
                       whole.target.data,
                       {{as_they_are, {}, {counts, {whole.target, result.target}}, {whole}},
                        cpu::for_program(cpu::tune_here(0))}});
  }

  LoopNest nest_;
  Grid grid_;
  int threads_;
  std::vector<LoopNest::Operand> targets_;
  std::vector<Total> totals_;
  std::vector<std::pair<Dims, BoxProgram>> programs_;  ///< For each shape of box, the largest first.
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
  for (LoopNest::Operand const& operand : nest.operands) bytes += distinct_bytes(box, operand);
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

/// Short runs would defeat the prefetcher, and a few boxes leave threads idle. The number of those must not
/// decide, or a sum's bits would depend on it.
bool are_good(Grid const& grid, LoopNest const& all, std::int64_t box_bytes, std::int64_t shortest_run) {
  auto const has_long_runs = [&](LoopNest::Operand const& operand) {
    return distinct_bytes(grid.box, operand) < box_bytes / 16 ||
           run_in(grid.box, operand).bytes >= shortest_run;
  };
  std::int64_t const fewest_boxes = std::min<std::int64_t>(16, all_bytes_in(all.extents, all) / box_bytes);
  return all_bytes_in(grid.box, all) <= box_bytes && grid.size() >= fewest_boxes &&
         std::ranges::all_of(all.operands, has_long_runs);
}

/// Small boxes stay in the second level of cache, and are taken wherever their runs are long.
std::optional<Grid> good_boxes(expr::Fusion const& step, LoopNest const& all, std::int64_t box_bytes) {
  for (auto const& [bytes, shortest_run] :
       {std::pair(box_bytes / 4, box_bytes / 256), std::pair(box_bytes, box_bytes / 4096)}) {
    if (all_bytes_in(all.extents, all) <= (bytes == box_bytes ? 2 * bytes : bytes / 4)) break;
    if (Grid grid = boxes_of(step, all, bytes); are_good(grid, all, bytes, shortest_run)) return grid;
  }
  return std::nullopt;
}

}  // namespace

bool cpu_holds_spans(expr::Fusion const& step, std::int64_t box_bytes) {
  return good_boxes(step, whole_nest(step), box_bytes).has_value();
}

std::optional<cpu::Task> plan_cpu_fusion(expr::Fusion const& step, std::int64_t box_bytes) {
  LoopNest const all = whole_nest(step);
  std::optional<Grid> grid = good_boxes(step, all, box_bytes);
  if (!grid && all_bytes_in(all.extents, all) <= 2 * box_bytes) return std::nullopt;
  return BoxedFusion(step, grid ? *grid : boxes_of(step, all, box_bytes),
                     cpu::for_program(cpu::tune_here(cpu::work_of(step.program, all))));
}

}  // namespace transom::exec
