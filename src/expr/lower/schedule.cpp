#include "expr/lower/schedule.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

#include "core/overlap.hpp"
#include "expr/lower/steps.hpp"
#include "expr/lower/vectors.hpp"

namespace transom::expr {
namespace {

std::size_t bytes_of(ConstView const& view) {
  return static_cast<std::size_t>(view.size()) * view.dtype().size();
}

/// `memory` is that of each temporary, or null while it has none.
std::byte* address_of(Strided const& array, std::span<std::byte* const> memory) {
  auto const start =
      array.temporary == Strided::given ? 0 : reinterpret_cast<std::intptr_t>(memory[array.temporary]);
  return reinterpret_cast<std::byte*>(start + array.offset);
}

Fusion fusion_of(Step const& step, std::span<Value const> scalars, std::span<std::byte* const> memory) {
  auto const operand = [&](Strided const& array) {
    return LoopNest::Operand{address_of(array, memory), static_cast<std::int64_t>(array.dtype.size()),
                             array.strides};
  };
  auto const placed = [&](Step::Result const& result) {
    return Fusion::Result{result.value, result.reduction, to_type(result.target.dtype).value(),
                          operand(result.target)};
  };
  Fusion fusion{step.program, scalars, {step.shape(), {operand(step.results[0].target)}}, {}};
  std::ranges::transform(step.inputs, std::back_inserter(fusion.nest.operands), operand);
  std::ranges::transform(step.results, std::back_inserter(fusion.results), placed);
  std::ranges::transform(step.inner, std::back_inserter(fusion.inner), placed);
  return fusion;
}

class Scheduler {
 public:
  Scheduler(Backend& backend, std::span<Value const> scalars)
      : backend_(backend), scalars_(scalars), temporaries_(backend) {}

  void run(Steps const& plan) {
    std::vector<Step const*> last_readers(plan.temporaries.size());
    for (Step const& step : plan.steps) {
      for (Strided const& input : step.inputs) {
        if (input.temporary != Strided::given) last_readers[input.temporary] = &step;
      }
    }
    memory_.resize(plan.temporaries.size());
    for (std::span left(plan.steps); !left.empty();) {
      for (Step::Result const& result : left[0].results) {
        int const number = result.target.temporary;
        if (number != Strided::given && memory_[number] == nullptr)
          memory_[number] = temporaries_.take_bytes(plan.temporaries[number]);
      }
      std::vector<LoopNest> const pieces = independent_copies(left);
      pieces.size() > 1 ? backend_.copy_pieces(pieces) : run(left[0]);
      std::span const done = left.first(std::max<std::size_t>(pieces.size(), 1));
      for (Step const& step : done) {
        for (Strided const& input : step.inputs) {
          if (input.temporary != Strided::given && last_readers[input.temporary] == &step) {
            last_readers[input.temporary] = nullptr;
            temporaries_.give_back(memory_[input.temporary]);
          }
        }
      }
      left = left.subspan(done.size());
    }
  }

  /// For a step with one result. An input may be replaced by a copy of itself.
  void run_step(Step const& step, View const& out, std::span<ConstView> inputs) {
    InputSet saved;
    auto const save = [&](std::size_t index) {
      ConstView& in = inputs[index];
      View const copy = temporaries_.take(in.dtype(), in.shape(), in);
      backend_.copy(make_copy_nest(copy, in));
      in = copy;
      saved.set(index);
    };
    bool const must_align = backend_.needs_aligned_elements() && !step.is_copy();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (must_align && !is_aligned(inputs[index])) save(index);
    }

    InputSet const endangered = endangered_inputs(step, nest_of(step, out, inputs));
    std::size_t endangered_bytes = 0;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (endangered[index]) endangered_bytes += bytes_of(inputs[index]);
    }
    // Copy whichever is smaller: the row in `a = a - row_of_a`, but the result in `a = a + a.T`.
    if ((must_align && !is_aligned(out)) || endangered_bytes >= bytes_of(out)) {
      View const result = temporaries_.take(out.dtype(), out.shape(), out);
      hand_over(step, nest_of(step, result, inputs));
      backend_.copy(make_copy_nest(out, result));
      temporaries_.give_back(result.data());
    } else {
      for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (endangered[index]) save(index);
      }
      hand_over(step, nest_of(step, out, inputs));
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (saved[index]) temporaries_.give_back(inputs[index].data());
    }
  }

 private:
  using InputSet = std::bitset<max_step_inputs>;

  /// With size 1 wherever it repeats.
  [[nodiscard]] View view_of(Strided const& array) const {
    Dims shape = array.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = array.strides[axis] == 0 ? 1 : shape[axis];
    return {address_of(array, memory_), array.dtype, shape, array.strides};
  }

  /// The first few steps, as long as they only copy, and none reads what any of them writes.
  [[nodiscard]] std::vector<LoopNest> independent_copies(std::span<Step const> steps) const {
    std::vector<LoopNest> nests;
    if (steps.size() < 2) return nests;
    for (Step const& step : steps.first(std::min(steps.size(), Backend::most_pieces))) {
      if (!step.is_copy() || step.results[0].target.temporary != steps[0].results[0].target.temporary) break;
      View const out = view_of(step.results[0].target);
      View const in = view_of(step.inputs[0]);
      auto const is_apart = [&](Step const& other) {
        return overlap_between(out, view_of(other.inputs[0])) == Overlap::none &&
               overlap_between(view_of(other.results[0].target), in) == Overlap::none;
      };
      if (!std::ranges::all_of(steps.first(nests.size() + 1), is_apart)) break;
      nests.push_back(make_copy_nest(out, in));
    }
    return nests;
  }

  void run(Step const& step) {
    if (step.is_fusion()) return backend_.fuse(fusion_of(step, scalars_, memory_));
    View const out = view_of(step.results[0].target);
    std::vector<ConstView> inputs;
    inputs.reserve(step.inputs.size());
    for (Strided const& input : step.inputs) inputs.emplace_back(view_of(input));
    switch (step.kind) {
      case Step::Kind::program:
        return run_step(step, out, inputs);
      case Step::Kind::matmul:
        return schedule_matmul(backend_, temporaries_, out, inputs[0], inputs[1],
                               *(step.inputs[0].shape.end() - 1), step.modulo);
      case Step::Kind::indices:
        return backend_.write_indices(out);
      case Step::Kind::search: {
        Strided const& lines = step.inputs[0];
        ConstView const starts(inputs[0].data(), lines.dtype, out.shape(),
                               {lines.strides.begin(), lines.strides.end() - 1});
        return backend_.search({make_loop_nest(out, {&starts, 1}), lines.shape[out.rank()],
                                lines.strides[out.rank()], to_type(lines.dtype).value(),
                                step.results[0].reduction.value()});
      }
    }
  }

  static LoopNest nest_of(Step const& step, View const& out, std::span<ConstView const> inputs) {
    if (step.results[0].reduction) return make_reduction_nest(out, step.shape(), inputs);
    return step.is_copy() ? make_copy_nest(out, inputs[0]) : make_loop_nest(out, inputs);
  }

  /// Those that the step could overwrite before it has read them.
  static InputSet endangered_inputs(Step const& step, LoopNest const& nest) {
    InputSet endangered;
    for (std::size_t index = 0; index + 1 < nest.operands.size(); ++index) {
      if (!step.results[0].reduction && same_elements(nest.output(), nest.input(index))) continue;
      endangered[index] = overlap_between(nest.extents, nest.output(), nest.input(index)) != Overlap::none;
    }
    return endangered;
  }

  void hand_over(Step const& step, LoopNest const& nest) {
    if (Step::Result const& result = step.results[0]; result.reduction) {
      backend_.reduce(
          {step.program, scalars_, nest, *result.reduction, to_type(result.target.dtype).value()});
    } else if (!step.is_copy()) {
      backend_.map({step.program, scalars_, nest});
    } else if (!same_elements(nest.output(), nest.input())) {
      backend_.copy(nest);
    }
  }

  Backend& backend_;
  std::span<Value const> scalars_;
  Temporaries temporaries_;
  std::vector<std::byte*> memory_;  ///< Of each temporary.
};

Step copy_step(Strided const& out, Strided const& in) {
  Step step{.results = {{0, out}}};
  step.load(in);
  return step;
}

/// Whether a step could write the output before another has read what was there. The last step, if it writes
/// that alone, looks after itself.
bool endangers_an_operand(View const& out, Graph const& graph, Steps const& plan) {
  auto const overlaps = [&](GraphNode const& node) {
    return node.array != nullptr && node.array->size() != 0 && node.dtype.size() != 0 &&
           overlap_between(out, *node.array) != Overlap::none;
  };
  if (bytes_of(out) == 0 || std::ranges::none_of(graph.nodes, overlaps)) return false;
  Step const& last = plan.steps.back();
  Strided const& target = last.results[0].target;
  if (last.is_fusion() || target.temporary != Strided::given) return true;
  std::int64_t written = 1;
  for (std::size_t axis = 0; axis < target.shape.size(); ++axis)
    written *= target.strides[axis] == 0 ? 1 : target.shape[axis];
  ConstView const first(reinterpret_cast<void const*>(target.offset), target.dtype, {});
  return written != out.size() || overlap_between(out, first) != Overlap::some;
}

/// The `delayed` outputs are made in temporaries, and copied when all else is done.
Steps steps_of(Backend const& backend, Graph const& graph, std::span<View const> outputs,
               std::vector<bool> const& delayed) {
  Steps plan;
  std::vector<Strided> targets;
  targets.reserve(outputs.size());
  for (View const& out : outputs) {
    targets.push_back(delayed[targets.size()]
                          ? add_temporary(plan, out.dtype(), out.shape(), out.byte_strides())
                          : Strided::of(out));
  }
  auto const as_run = [&](Step step) {
    return backend.moves_vectors() ? with_wide_words(std::move(step)) : step;
  };
  auto const fused = [&](bool is_hopeful) {
    Steps made = lower(graph, {{}, plan.temporaries, is_hopeful}, targets, backend);
    std::vector<std::byte*> const no_memory(made.temporaries.size());
    fuse(made, [&](Step const& step) { return backend.holds_spans(fusion_of(as_run(step), {}, no_memory)); });
    return made;
  };
  Steps const careful = fused(false);
  Steps const hopeful = careful.was_cut_for_totals ? fused(true) : Steps();
  bool const has_paid =
      careful.was_cut_for_totals && hopeful.steps.size() < careful.steps.size() &&
      std::ranges::all_of(hopeful.steps, [](Step const& step) { return is_within_limits(step); });
  plan = has_paid ? hopeful : careful;
  for (Step& step : std::exchange(plan.steps, {})) {
    std::ranges::move(split_off_invariants(step, plan), std::back_inserter(plan.steps));
    std::optional<Step> rest = backend.moves_vectors() ? put_off_short_axis(step, plan) : std::nullopt;
    if (!rest && backend.moves_vectors()) rest = split_off_copy(step);
    plan.steps.push_back(as_run(std::move(step)));
    if (rest) plan.steps.push_back(std::move(*rest));
  }
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (delayed[at]) plan.steps.push_back(copy_step(Strided::of(outputs[at]), targets[at]));
  }
  return plan;
}

}  // namespace

void schedule(Backend& backend, Graph const& graph, std::span<View const> outputs,
              std::span<Value const> scalars) {
  std::vector<bool> delayed(outputs.size());
  Steps plan = steps_of(backend, graph, outputs, delayed);
  // Delaying one output changes which step is the last.
  for (bool again = true; std::exchange(again, false);) {
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (!delayed[at] && endangers_an_operand(outputs[at], graph, plan)) delayed[at] = again = true;
    }
    if (again) plan = steps_of(backend, graph, outputs, delayed);
  }
  Scheduler(backend, scalars).run(plan);
}

void schedule_copy(Backend& backend, View const& out, ConstView const& in) {
  // Extra axes in front have size 1.
  Strided source = Strided::of(out);
  source.offset = Strided::of(in).offset;
  for (std::size_t back = 1; back <= out.rank(); ++back)
    source.strides[out.rank() - back] =
        back > in.rank() || in.shape()[in.rank() - back] == 1 ? 0 : in.byte_strides()[in.rank() - back];
  Scheduler(backend, {}).run({{copy_step(Strided::of(out), source)}, {}});
}

}  // namespace transom::expr
