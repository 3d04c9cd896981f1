#include "expr/lower/step_builder.hpp"

#include <algorithm>
#include <span>

#include "math/value.hpp"

namespace transom::expr {
namespace {

/// The arguments that do not count are 0.
bool same_instruction(Instruction const& a, Instruction const& b) {
  return a.op == b.op && a.type == b.type && a.arguments == b.arguments &&
         std::ranges::equal(a.constant.unit, b.constant.unit);
}

bool same_view(ConstView const& a, ConstView const& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.byte_strides() == b.byte_strides() &&
         a.shape() == b.shape();
}

template <class I>
auto arguments_of(I& instruction) {
  return std::span(instruction.arguments).first(math::arity(instruction.op));
}

}  // namespace

template <int limit>
void StepBuilder::Leaves<limit>::merge(Leaves const& other) {
  auto const mine = values;
  count = std::set_union(mine.begin(), mine.begin() + count, other.values.begin(),
                         other.values.begin() + other.count, values.begin()) -
          values.begin();
}

StepBuilder::StepBuilder(std::size_t expected_values) {
  nodes_.reserve(expected_values);
  input_values_.reserve(max_step_inputs);
  plan_.inputs.reserve(max_step_inputs);
}

int StepBuilder::add_leaf(Instruction const& instruction, ScalarOrigin origin) {
  auto const value = static_cast<std::int16_t>(nodes_.size());
  nodes_.push_back({instruction, origin, {}, {}});
  if (instruction.op == Op::input) nodes_.back().inputs = {{value}, 1};
  if (instruction.op == Op::scalar) nodes_.back().scalars = {{value}, 1};
  return value;
}

template <class Input>
int StepBuilder::add_input(Input const& input, Type type) {
  int const index = static_cast<int>(plan_.inputs.size());
  plan_.inputs.emplace_back(input);
  return input_values_.emplace_back(add_leaf({.op = Op::input, .type = type, .index = index}));
}

int StepBuilder::operand(ConstView const& placed, Type type) {
  for (std::size_t index = 0; index < plan_.inputs.size(); ++index) {
    auto const* const known = std::get_if<ConstView>(&plan_.inputs[index]);
    if (known != nullptr && same_view(*known, placed)) return input_values_[index];
  }
  return add_input(placed, type);
}

int StepBuilder::scalar(Instruction const& instruction, ScalarOrigin origin) {
  auto const known = std::ranges::find_if(nodes_, [&](Node const& node) {
    return node.instruction.op == Op::scalar && node.instruction.type == instruction.type &&
           node.origin == origin;
  });
  return known != nodes_.end() ? static_cast<int>(known - nodes_.begin()) : add_leaf(instruction, origin);
}

StepBuilder::Node StepBuilder::with_leaves(Instruction const& instruction) const {
  Node node{instruction, {}, {}, {}};
  for (int const argument : arguments_of(instruction)) {
    node.inputs.merge(nodes_[argument].inputs);
    node.scalars.merge(nodes_[argument].scalars);
  }
  return node;
}

int StepBuilder::compute(Instruction instruction) {
  Node node = with_leaves(instruction);
  while (!node.inputs.fit() || !node.scalars.fit()) {
    // Storing the argument that has the most of them makes the most room.
    int& largest = *std::ranges::max_element(arguments_of(instruction), {}, [&](int argument) {
      return node.inputs.fit() ? nodes_[argument].scalars.count : nodes_[argument].inputs.count;
    });
    largest = stored(largest);
    node = with_leaves(instruction);
  }
  // An equal value would come after its arguments.
  auto const known =
      std::find_if(nodes_.begin() + std::ranges::max(instruction.arguments), nodes_.end(),
                   [&](Node const& other) { return same_instruction(other.instruction, instruction); });
  if (known != nodes_.end()) return static_cast<int>(known - nodes_.begin());
  nodes_.push_back(node);
  return static_cast<int>(nodes_.size()) - 1;
}

int StepBuilder::stored(int value) { return step_result(value, std::nullopt, {}); }

int StepBuilder::reduce(int value, ReductionShape const& reduction, IndexMap const& index_map) {
  // A reduction follows the layout of an input, so it needs one.
  return step_result(nodes_[value].inputs.count == 0 ? stored(value) : value, reduction, index_map);
}

int StepBuilder::step_result(int value, std::optional<ReductionShape> const& reduction,
                             IndexMap const& index_map) {
  int step = 0;
  while (step < std::ssize(plan_.steps) &&
         (step_values_[step] != value || plan_.steps[step].reduction != reduction))
    ++step;
  if (step == std::ssize(plan_.steps)) add_step(value, reduction);
  return placed_result(step, index_map);
}

int StepBuilder::factor(int value) {
  // A back end widens an integer as it reads it. A bool can be any byte, so it is first made 0 or 1.
  Instruction const cast = nodes_[value].instruction;
  if (cast.op == Op::cast && is_integer(cast.type)) {
    Type const from = nodes_[cast.arguments[0]].instruction.type;
    if (from == Type::boolean && cast.type != Type::uint8) {
      value = compute({.op = Op::cast, .type = Type::uint8, .arguments = cast.arguments});
    } else if (is_integer(from) && size_of(from) <= size_of(cast.type)) {
      value = cast.arguments[0];
    }
  }
  if (nodes_[value].instruction.op != Op::input) value = stored(value);
  return nodes_[value].instruction.index;
}

int StepBuilder::multiply(int a, int b, MatmulShape const& matmul, IndexMap const& index_map) {
  std::vector const inputs{factor(a), factor(b)};
  auto known = std::ranges::find_if(
      plan_.steps, [&](Step const& step) { return step.matmul == matmul && step.inputs == inputs; });
  if (known == plan_.steps.end()) {
    step_values_.push_back(-1);
    known = plan_.steps.insert(known, {{}, inputs, std::nullopt, matmul});
  }
  return placed_result(static_cast<int>(known - plan_.steps.begin()), index_map);
}

int StepBuilder::placed_result(int step, IndexMap const& index_map) {
  std::optional<Dims> const shape = plan_.steps[step].output_shape();
  for (std::size_t index = 0; index < plan_.inputs.size(); ++index) {
    auto const* const known = std::get_if<StepResult>(&plan_.inputs[index]);
    if (known == nullptr || known->step != step) continue;
    if (!shape || known->index_map.agrees(index_map, *shape)) return input_values_[index];
  }
  return add_input(StepResult{step, index_map}, plan_.steps[step].output_type());
}

void StepBuilder::add_step(int value, std::optional<ReductionShape> const& reduction) {
  // Mark what the value depends on, and then number those values afresh.
  constexpr int unused = -1;
  std::vector<int> numbers(value + 1, unused);
  numbers[value] = 0;
  std::size_t count = 0;
  for (int at = value; at >= 0; --at) {
    if (numbers[at] == unused) continue;
    ++count;
    for (int const argument : arguments_of(nodes_[at].instruction)) numbers[argument] = 0;
  }

  step_values_.push_back(value);
  Step& step = plan_.steps.emplace_back();
  step.reduction = reduction;
  step.program.instructions.reserve(count);
  step.inputs.reserve(nodes_[value].inputs.count);
  for (int at = 0; at <= value; ++at) {
    if (numbers[at] == unused) continue;
    numbers[at] = static_cast<int>(step.program.instructions.size());
    Instruction& instruction = step.program.instructions.emplace_back(nodes_[at].instruction);
    for (int& argument : arguments_of(instruction)) argument = numbers[argument];
    if (instruction.op == Op::input) {
      step.inputs.push_back(std::exchange(instruction.index, static_cast<int>(step.inputs.size())));
    } else if (instruction.op == Op::scalar) {
      instruction.constant = {};
    }
  }
}

Steps StepBuilder::finish(std::span<std::optional<int> const> results) && {
  for (std::size_t output = 0; output < results.size(); ++output) {
    if (!results[output]) continue;
    add_step(*results[output], std::nullopt);
    plan_.steps.back().output = output;
  }
  // A reduction or matmul that is only permuted into an output can write that itself.
  for (std::size_t at = plan_.steps.size(); at-- > 0;) {
    if (!plan_.steps[at].output) break;
    Step const& copy = plan_.steps[at];
    auto const* const made =
        copy.is_copy() ? std::get_if<StepResult>(&plan_.inputs[copy.inputs[0]]) : nullptr;
    if (made == nullptr || plan_.readers_of(made->step) > 1 || !plan_.steps[made->step].output_shape())
      continue;
    plan_.steps[made->step].output = copy.output;
    plan_.steps[made->step].store = made->index_map;
    plan_.steps.erase(plan_.steps.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return std::move(plan_);
}

}  // namespace transom::expr
