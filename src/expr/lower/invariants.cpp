// Broadcasting repeats the arithmetic on a small array for each element of a large one. This undoes that.
#include <algorithm>
#include <array>

#include "core/loop_nest.hpp"
#include "expr/lower/steps.hpp"

namespace transom::expr {
namespace {

/// The step that computes only one value of another, over the axes along which that changes.
Step step_for(Step const& step, int value, AxisSet const& repeating) {
  Step small;
  std::array values{value};
  int const last = small
                       .replay(subprogram(step.program, values),
                               [&](Instruction const& input) {
                                 Strided array = step.inputs[input.index];
                                 for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
                                   array.shape[axis] = repeating[axis] ? 1 : array.shape[axis];
                                 return small.load(array);
                               })
                       .back();
  small.results = {{last, {}}};
  return small;
}

/// Leaves out the instructions and inputs that no result needs.
Step pruned(Step const& step) {
  std::vector<int> values;
  values.reserve(step.results.size());
  for (Step::Result const& result : step.results) values.push_back(result.value);
  Step rest{.results = step.results};
  std::vector<int> const now = rest.replay(subprogram(step.program, values), [&](Instruction const& input) {
    return rest.load(step.inputs[input.index]);
  });
  for (std::size_t at = 0; at < values.size(); ++at) rest.results[at].value = now[values[at]];
  return rest;
}

}  // namespace

std::vector<Step> split_off_invariants(Step& step, Steps& plan) {
  constexpr std::int64_t many_elements = 1 << 22;  // Fewer are not worth a launch.
  constexpr std::int64_t many_repeats = 32;
  constexpr int costly = 10;
  std::vector<Step> small;
  if (step.kind != Step::Kind::program || !step.inner.empty() || size_of(step.shape()) < many_elements)
    return small;

  struct Found {
    AxisSet repeating = ~AxisSet();
    int cost = 0;  ///< Of its dearest instruction.
    bool reads = false;
  };
  std::vector<Found> found;
  auto const is_shared = [&](Found const& value) {
    std::int64_t repeats = 1;
    for (std::size_t axis = 0; axis < step.shape().size(); ++axis)
      repeats *= value.repeating[axis] ? step.shape()[axis] : 1;
    return repeats >= many_repeats;
  };
  std::vector<int> wanted;
  for (Instruction const& instruction : step.program.instructions) {
    std::span const arguments = std::span(instruction.arguments).first(math::arity(instruction.op));
    Found all{.cost = arguments.empty() ? 0 : traits_of(instruction.op).cost};
    if (instruction.op == Op::input) all = {repeating_axes(step.inputs[instruction.index].strides), 0, true};
    for (int const argument : arguments) {
      Found const& one = found[argument];
      all = {all.repeating & one.repeating, std::max(all.cost, one.cost), all.reads || one.reads};
    }
    for (int const argument : arguments) {
      Found const& one = found[argument];
      if (!is_shared(all) && is_shared(one) && one.reads && one.cost >= costly &&
          std::ranges::count(wanted, argument) == 0)
        wanted.push_back(argument);
    }
    found.push_back(all);
  }

  Step large = step;
  for (int const value : wanted) {
    Step& made = small.emplace_back(step_for(step, value, found[value].repeating));
    Type const type = made.program.type();
    Strided array = made.results[0].target =
        add_temporary(plan, to_dtype(type), made.inputs[0].shape, made.inputs[0].strides);
    array.shape = step.shape();
    large.program.instructions[value] = {
        .op = Op::input, .type = type, .index = static_cast<int>(large.inputs.size())};
    large.inputs.push_back(array);
  }
  if (small.empty()) return small;
  large = pruned(large);
  if (large.inputs.size() > step.inputs.size() &&
      std::ssize(large.inputs) + std::ssize(large.results) > max_step_inputs)
    return {};
  step = std::move(large);
  return small;
}

}  // namespace transom::expr
