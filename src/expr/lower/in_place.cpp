#include "expr/lower/in_place.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/permutation.hpp"
#include "expr/lower/oblong.hpp"

namespace transom::expr {
namespace {

/// Scratch above an edge begins on a multiple of this.
constexpr std::int64_t panel_alignment = 256;

Dims with_first(std::int64_t first, Dims const& rest) {
  Dims all{first};
  for (std::int64_t const value : rest) all.push_back(value);
  return all;
}

class InPlacePlanner {
 public:
  InPlacePlanner(std::byte* data, InPlaceTuning const& tuning) : data_(data), tuning_(tuning) {}

  void permute(Permutation const& whole) {
    // An element that is cut in slices this long is still moved at full speed.
    constexpr std::int64_t long_slice_bytes = 1024;
    if (whole.shape.empty() || transpose_squares(whole)) return;
    if (whole.bytes() <= tuning_.scratch_bytes) return copy_groups(whole);
    if (whole.elements() <= tuning_.scratch_bytes / long_slice_bytes) return copy_slices(whole);
    if (whole.shape.size() == 2) return transpose_oblong(whole);
    bring_first_axis_forward(whole);
  }

  InPlacePlan plan;

 private:
  using Copy = InPlacePlan::Copy;
  using Move = InPlacePlan::Move;

  bool transpose_squares(Permutation const& whole) {
    if (whole.shape.size() != 2 || whole.shape[0] != whole.shape[1]) return false;
    Squares squares{.data = data_,
                    .side = whole.shape[0],
                    .element_bytes = whole.element_bytes,
                    .row_stride = whole.shape[0] * whole.element_bytes,
                    .column_stride = whole.element_bytes,
                    .count = whole.count,
                    .stack_stride = whole.bytes()};
    if (!tuning_.transposes_well(squares)) return false;
    squares.data = nullptr;
    plan.stages.push_back({{InPlacePlan::SquareStack{0, squares}}, 1, 0});
    return true;
  }

  /// Of `count` arrays from `offset` on, and of so many bytes of each element.
  static Copy copy_of(Permutation const& whole, std::int64_t offset, std::int64_t count, std::int64_t bytes) {
    auto const place = [&](Dims const& order) -> InPlacePlan::Region {
      return {false, offset,
              with_first(whole.bytes(), strides_in_order(whole.shape, order, whole.element_bytes))};
    };
    return {with_first(count, whole.shape), bytes, place(whole.axes),
            place(identity_axes(whole.shape.size()))};
  }

  void copy_groups(Permutation const& whole) {
    std::int64_t const room = std::min(tuning_.cached_bytes, tuning_.scratch_bytes);
    std::int64_t const group = std::clamp<std::int64_t>(room / whole.bytes(), 1, whole.count);
    add_stage({copy_of(whole, 0, group, whole.element_bytes)}, whole.count / group, group * whole.bytes());
    if (std::int64_t const rest = whole.count % group; rest != 0)
      add_stage({copy_of(whole, (whole.count - rest) * whole.bytes(), rest, whole.element_bytes)}, 1, 0);
  }

  void copy_slices(Permutation const& whole) {
    constexpr std::int64_t page_bytes = 4096;
    std::int64_t slice = std::min(std::max(tuning_.cached_bytes / whole.elements(), page_bytes),
                                  tuning_.scratch_bytes / whole.elements());
    if (slice > panel_alignment) slice -= slice % panel_alignment;
    std::vector<Move> steps;
    for (std::int64_t done = 0; done < whole.element_bytes; done += slice)
      steps.emplace_back(copy_of(whole, done, 1, std::min(slice, whole.element_bytes - done)));
    add_stage(steps, whole.count, whole.bytes());
  }

  void transpose_oblong(Permutation const& whole) {
    InPlaceTuning tighter = tuning_;
    if (tighter.scratch_bytes > panel_alignment) tighter.scratch_bytes -= panel_alignment;
    OblongPlan const oblong = plan_oblong({whole.shape[0], whole.shape[1], whole.element_bytes}, tighter);
    if (oblong.edge_bytes + oblong.panel_bytes > tighter.scratch_bytes &&
        whole.elements() <= tuning_.scratch_bytes)
      return copy_slices(whole);
    add_stage(oblong.steps, whole.count, whole.bytes(),
              (oblong.edge_bytes + panel_alignment - 1) / panel_alignment * panel_alignment);
  }

  /// That is a transpose of the axes before it with it. What is left is a permutation of smaller arrays.
  void bring_first_axis_forward(Permutation const& whole) {
    std::int64_t const first = whole.axes[0];
    Dims const strides =
        strides_in_order(whole.shape, identity_axes(whole.shape.size()), whole.element_bytes);
    permute({whole.count, strides[first], {whole.bytes() / strides[first - 1], whole.shape[first]}, {1, 0}});

    Dims shape;
    Dims axes;
    for (std::size_t at = 0; at < whole.shape.size(); ++at) {
      if (at != static_cast<std::size_t>(first)) shape.push_back(whole.shape[at]);
      if (at != 0) axes.push_back(whole.axes[at] - (whole.axes[at] > first ? 1 : 0));
    }
    Permutation rest = simplify(whole.element_bytes, shape, axes);
    rest.count *= whole.count * whole.shape[first];
    permute(rest);
  }

  /// A copy within the array goes through the scratch at `free`, and lies there as it did before: the first
  /// half then reads memory in order, and the half that transposes reads the cache.
  void add_stage(std::vector<Move> const& steps, std::int64_t repeats, std::int64_t stride,
                 std::int64_t free = 0) {
    InPlacePlan::Stage stage{{}, repeats, stride};
    plan.scratch_bytes = std::max(plan.scratch_bytes, free);
    for (Move const& step : steps) {
      auto const* const copy = std::get_if<Copy>(&step);
      if (copy == nullptr || copy->out.in_scratch || copy->in.in_scratch) {
        stage.steps.push_back(step);
        continue;
      }
      auto const& [shape, element_bytes, out, in] = *copy;
      Dims order = identity_axes(shape.size());
      std::ranges::sort(order, std::greater(), [&](std::int64_t axis) { return copy->in.strides[axis]; });
      InPlacePlan::Region const via{true, free, strides_in_order(shape, order, element_bytes)};
      stage.steps.emplace_back(Copy{shape, element_bytes, via, in});
      stage.steps.emplace_back(Copy{shape, element_bytes, out, via});
      std::int64_t const bytes =
          std::accumulate(shape.begin(), shape.end(), element_bytes, std::multiplies());
      plan.scratch_bytes = std::max(plan.scratch_bytes, free + bytes);
    }
    plan.stages.push_back(std::move(stage));
  }

  std::byte* data_;
  InPlaceTuning const& tuning_;
};

}  // namespace

std::int64_t usual_scratch_bytes(std::int64_t array_bytes) {
  return array_bytes / 50 + (std::int64_t{16} << 20) - panel_alignment;  // Aligning it may take as much.
}

InPlacePlan plan_in_place(std::byte* data, std::int64_t element_bytes, Dims const& shape, Dims const& axes,
                          InPlaceTuning const& tuning) {
  InPlacePlanner planner(data, tuning);
  planner.permute(simplify(element_bytes, shape, axes));
  return std::move(planner.plan);
}

void for_each_step(InPlacePlan const& plan, std::byte* data, std::byte* scratch,
                   std::function<void(LoopNest const&)> const& copy,
                   std::function<void(Squares const&)> const& transpose_squares) {
  for (InPlacePlan::Stage const& stage : plan.stages) {
    for (std::int64_t repeat = 0; repeat < stage.repeats; ++repeat) {
      std::byte* const array = data + repeat * stage.stride;
      for (InPlacePlan::Move const& step : stage.steps) {
        if (auto const* const moved = std::get_if<InPlacePlan::Copy>(&step)) {
          auto const view_of = [&](InPlacePlan::Region const& place) {
            return View((place.in_scratch ? scratch : array) + place.offset,
                        DType::opaque(moved->element_bytes), moved->shape, place.strides);
          };
          copy(make_copy_nest(view_of(moved->out), view_of(moved->in)));
        } else {
          auto [offset, squares] = std::get<InPlacePlan::SquareStack>(step);
          squares.data = array + offset;
          transpose_squares(squares);
        }
      }
    }
  }
}

}  // namespace transom::expr
