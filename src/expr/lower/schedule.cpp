#include "expr/lower/schedule.hpp"

#include <algorithm>
#include <bitset>

#include "core/overlap.hpp"
#include "expr/lower/steps.hpp"

namespace transom::expr {
namespace {

std::size_t bytes_of(ConstView const& view) {
  return static_cast<std::size_t>(view.size()) * view.dtype().size();
}

class Scheduler {
 public:
  Scheduler(Backend& backend, std::span<Value const> scalars)
      : backend_(backend), scalars_(scalars), temporaries_(backend) {}

  void run(Steps const& plan, std::span<View const> outputs) {
    std::vector<View> results;
    std::vector<int> reads_left;
    std::vector<std::pair<View, View>> delayed;
    for (Step const& step : plan.steps) {
      std::vector<ConstView> inputs;
      for (int const input : step.inputs) {
        auto const* const result = std::get_if<StepResult>(&plan.inputs[input]);
        inputs.push_back(result != nullptr ? result->index_map.place(results[result->step])
                                           : std::get<ConstView>(plan.inputs[input]));
      }
      View target =
          step.output ? output_of(step, outputs[*step.output]) : temporary_for(step, inputs, outputs[0]);
      // Later steps may still have to read what an output would overwrite.
      if (step.output && &step != &plan.steps.back() && overlaps_an_operand(plan, target)) {
        delayed.emplace_back(target, temporaries_.take(target.dtype(), target.shape(), target));
        target = delayed.back().second;
      }
      run_step(step, target, inputs);
      reads_left.push_back(plan.readers_of(static_cast<int>(results.size())));
      results.push_back(target);
      for (int const input : step.inputs) {
        auto const* const result = std::get_if<StepResult>(&plan.inputs[input]);
        if (result != nullptr && --reads_left[result->step] == 0)
          temporaries_.give_back(results[result->step].data());
      }
    }
    for (auto const& [out, result] : delayed) backend_.copy(make_copy_nest(out, result));
  }

  /// An input may be replaced by a copy of itself.
  void run_step(Step const& step, View const& out, std::span<ConstView> inputs) {
    if (step.matmul)
      return schedule_matmul(backend_, temporaries_, out, inputs[0], inputs[1], step.matmul->terms);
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

  static View output_of(Step const& step, View const& out) {
    std::optional<Dims> const shape = step.output_shape();
    return shape ? step.store.unplace(out, *shape) : out;
  }

  static bool overlaps_an_operand(Steps const& plan, View const& out) {
    return std::ranges::any_of(plan.inputs, [&](StepInput const& input) {
      auto const* const operand = std::get_if<ConstView>(&input);
      return operand != nullptr && overlap_between(out, *operand) != Overlap::none;
    });
  }

  /// A part of the last map takes the layout of the output, so that the last map need not transpose it. A
  /// matmul is in C order, and any other temporary follows its largest input.
  View temporary_for(Step const& step, std::span<ConstView const> inputs, View const& out) {
    DType const dtype = to_dtype(step.output_type());
    if (step.matmul) return temporaries_.take(dtype, step.matmul->shape);
    Dims shape;
    for (ConstView const& in : inputs) shape = broadcast_shape(shape, in.shape());
    if (step.reduction) shape = step.reduction->output_shape();
    bool const like_output =
        inputs.empty() || (!step.reduction && broadcast_shape(shape, out.shape()) == out.shape());
    return temporaries_.take(
        dtype, shape, like_output ? ConstView(out) : *std::ranges::max_element(inputs, {}, &ConstView::size));
  }

  static LoopNest nest_of(Step const& step, View const& out, std::span<ConstView const> inputs) {
    if (step.reduction) return make_reduction_nest(out, step.reduction->shape, inputs);
    return step.is_copy() ? make_copy_nest(out, inputs[0]) : make_loop_nest(out, inputs);
  }

  /// Those that the step could overwrite before it has read them.
  static InputSet endangered_inputs(Step const& step, LoopNest const& nest) {
    InputSet endangered;
    for (std::size_t index = 0; index + 1 < nest.operands.size(); ++index) {
      if (!step.reduction && same_elements(nest.output(), nest.input(index))) continue;
      endangered[index] = overlap_between(nest.extents, nest.output(), nest.input(index)) != Overlap::none;
    }
    return endangered;
  }

  void hand_over(Step const& step, LoopNest const& nest) {
    if (step.reduction) {
      backend_.reduce({step.program, scalars_, nest, step.reduction->kind, step.reduction->output_type});
    } else if (!step.is_copy()) {
      backend_.map({step.program, scalars_, nest});
    } else if (!same_elements(nest.output(), nest.input())) {
      backend_.copy(nest);
    }
  }

  Backend& backend_;
  std::span<Value const> scalars_;
  Temporaries temporaries_;
};

}  // namespace

void schedule(Backend& backend, Graph const& graph, std::span<View const> outputs,
              std::span<Value const> scalars) {
  Scheduler(backend, scalars).run(lower(graph), outputs);
}

void schedule_copy(Backend& backend, View const& out, ConstView const& in) {
  std::array inputs{IndexMap().place(in)};
  Scheduler(backend, {}).run_step({{{{.op = Op::input}}}, {0}, std::nullopt, std::nullopt}, out, inputs);
}

}  // namespace transom::expr
