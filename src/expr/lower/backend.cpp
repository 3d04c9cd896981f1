// What a back end need not do for itself.
#include "expr/lower/backend.hpp"

#include <algorithm>
#include <utility>

#include "math/value.hpp"

namespace transom::expr {

FusionPart::FusionPart(Fusion const& whole, std::size_t which)
    : scalars_(whole.scalars), result_(whole.results[which]) {
  // Mark what the result depends on, and then number those values afresh.
  constexpr int unused = -1;
  std::vector<Instruction> const& all = whole.program.instructions;
  std::vector<int> numbers(result_.value + 1, unused);
  numbers.back() = 0;
  for (int at = result_.value; at >= 0; --at) {
    for (int place = 0; numbers[at] != unused && place < math::arity(all[at].op); ++place)
      numbers[all[at].arguments[place]] = 0;
  }
  Dims const& shape = whole.nest.extents;
  std::vector<ConstView> inputs;
  for (int at = 0; at <= result_.value; ++at) {
    if (numbers[at] == unused) continue;
    numbers[at] = static_cast<int>(program_.instructions.size());
    Instruction& instruction = program_.instructions.emplace_back(all[at]);
    for (int& argument : std::span(instruction.arguments).first(math::arity(instruction.op)))
      argument = numbers[argument];
    if (instruction.op != Op::input) continue;
    LoopNest::Operand const& input =
        whole.nest.input(std::exchange(instruction.index, static_cast<int>(inputs.size())));
    inputs.emplace_back(input.data, to_dtype(instruction.type), shape, input.strides);
  }
  Dims kept = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    kept[axis] = result_.target.strides[axis] == 0 ? 1 : shape[axis];
  View const out(result_.target.data, to_dtype(result_.output_type), kept, result_.target.strides);
  if (kept == shape) result_.reduction.reset();
  nest_ = result_.reduction ? make_reduction_nest(out, shape, inputs) : make_loop_nest(out, inputs);
}

void Backend::fuse(Fusion const& step) {
  for (std::size_t which = 0; which < step.results.size(); ++which) {
    FusionPart const part(step, which);
    part.reduces() ? reduce(part.reduction()) : map(part.map());
  }
}

void Backend::write_indices(View const& out) {
  auto* const data = static_cast<std::uint32_t*>(out.data());
  Program const zero{{{.op = Op::constant, .type = Type::uint32}}};
  map({zero, {}, make_loop_nest(view(data, {1}), {})});
  // Each step doubles what is there.
  for (std::int64_t done = 1; done < out.size(); done *= 2) {
    Program const further{
        {{.op = Op::input, .type = Type::uint32},
         {.op = Op::constant, .type = Type::uint32, .constant = math::pack(static_cast<unsigned>(done))},
         {.op = Op::add, .type = Type::uint32, .arguments = {0, 1}}}};
    Dims const shape{std::min(done, out.size() - done)};
    ConstView const first = view(data, shape);
    map({further, {}, make_loop_nest(view(data + done, shape), {&first, 1})});
  }
}

}  // namespace transom::expr
