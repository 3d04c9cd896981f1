#include "exec/run_plan.hpp"

#include <algorithm>

#include "exec/run_step.hpp"
#include "expr/ir/types.hpp"
#include "expr/lower/temporaries.hpp"

namespace transom::exec {
namespace {

/// Calls `visit` with each earlier step whose result `step` reads, once for each index map.
template <class Visit>
void for_each_source(expr::Steps const& plan, expr::Step const& step, Visit const& visit) {
  for (int const input : step.inputs) {
    if (auto const* const result = std::get_if<expr::StepResult>(&plan.inputs[input])) visit(result->step);
  }
}

void gather_inputs(expr::Steps const& plan, expr::Step const& step, std::vector<View> const& results,
                   std::vector<ConstView>& inputs) {
  inputs.clear();
  inputs.reserve(step.inputs.size());
  for (int const input : step.inputs) {
    if (auto const* const result = std::get_if<expr::StepResult>(&plan.inputs[input])) {
      inputs.push_back(result->index_map.place(results[result->step]));
    } else {
      inputs.push_back(std::get<ConstView>(plan.inputs[input]));
    }
  }
}

/// A part of the last map takes the layout of the output, so that the last map need not transpose it. A
/// matmul is in C order, and any other temporary follows its largest input.
View temporary_for(expr::Step const& step, std::span<ConstView const> inputs, View const& out,
                   expr::Temporaries& temporaries) {
  if (step.matmul) return temporaries.take(expr::to_dtype(step.output_type()), step.matmul->shape);
  Dims shape;
  for (ConstView const& in : inputs) shape = expr::broadcast_shape(shape, in.shape());
  if (step.reduction) shape = step.reduction->output_shape();
  bool const like_output =
      inputs.empty() || (!step.reduction && expr::broadcast_shape(shape, out.shape()) == out.shape());
  return temporaries.take(
      expr::to_dtype(step.output_type()), shape,
      like_output ? ConstView(out) : *std::ranges::max_element(inputs, {}, &ConstView::size));
}

}  // namespace

void run_plan(expr::Backend& backend, expr::Steps const& plan, View const& out) {
  expr::Temporaries temporaries(backend);
  std::vector<View> results;
  std::vector<ConstView> inputs;
  if (plan.steps.size() > 1) {
    std::vector<int> reads_left(plan.steps.size());
    for (expr::Step const& step : plan.steps)
      for_each_source(plan, step, [&](int source) { ++reads_left[source]; });
    results.reserve(plan.steps.size() - 1);
    for (expr::Step const& step : std::span(plan.steps).first(plan.steps.size() - 1)) {
      gather_inputs(plan, step, results, inputs);
      results.push_back(temporary_for(step, inputs, out, temporaries));
      run_step(backend, temporaries, step, results.back(), inputs);
      for_each_source(plan, step, [&](int source) {
        if (--reads_left[source] == 0) temporaries.give_back(results[source].data());
      });
    }
  }
  expr::Step const& last = plan.steps.back();
  gather_inputs(plan, last, results, inputs);
  std::optional<Dims> const shape = last.output_shape();
  run_step(backend, temporaries, last, shape ? plan.output.unplace(out, *shape) : out, inputs);
}

}  // namespace transom::exec
