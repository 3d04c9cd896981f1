#include "expr/lower/steps.hpp"

#include <algorithm>

#include "core/loop_nest.hpp"

namespace transom::expr {

Strided Strided::of(ConstView const& view) {
  Strided array{given, reinterpret_cast<std::intptr_t>(view.data()), view.dtype(), view.shape(),
                view.byte_strides()};
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] == 1) array.strides[axis] = 0;
  }
  return array;
}

bool Strided::is_aligned() const {
  auto const fits = [size = static_cast<std::int64_t>(dtype.size())](std::int64_t bytes) {
    return bytes % size == 0;
  };
  return fits(offset) && std::ranges::all_of(strides, fits);
}

int Step::load(Strided const& array) {
  auto const index = static_cast<int>(std::ranges::find(inputs, array) - inputs.begin());
  if (index == std::ssize(inputs)) inputs.push_back(array);
  return compute({.op = Op::input, .type = to_type(array.dtype).value_or(Type{}), .index = index});
}

int Step::compute(Instruction const& instruction) {
  std::vector<Instruction>& all = program.instructions;
  // An equal one would come after its arguments. Those that do not count are 0.
  auto const known = std::find_if(
      all.begin() + std::ranges::max(instruction.arguments), all.end(), [&](Instruction const& other) {
        return other.op == instruction.op && other.type == instruction.type &&
               other.index == instruction.index && other.arguments == instruction.arguments &&
               std::ranges::equal(other.constant.unit, instruction.constant.unit);
      });
  auto const number = static_cast<int>(known - all.begin());
  if (known == all.end()) all.push_back(instruction);
  return number;
}

std::vector<int> Step::replay(Program const& other, std::function<int(Instruction const&)> const& read) {
  std::vector<int> values;
  for (Instruction instruction : other.instructions) {
    for (int& argument : std::span(instruction.arguments).first(math::arity(instruction.op)))
      argument = values[argument];
    values.push_back(instruction.op == Op::input ? read(instruction) : compute(instruction));
  }
  return values;
}

Strided add_temporary(Steps& plan, DType dtype, Dims const& shape, Dims const& model) {
  // Last axis first, so that C order settles whatever the model leaves open.
  LoopNest::Operand order{};
  for (std::size_t axis = shape.size(); axis-- > 0;) order.strides.push_back(model.empty() ? 0 : model[axis]);
  Strided array{static_cast<int>(plan.temporaries.size()), 0, dtype, shape, shape};
  auto bytes = static_cast<std::int64_t>(dtype.size());
  for (std::int64_t const back : axes_by_stride(order)) {
    std::size_t const axis = shape.size() - 1 - back;
    array.strides[axis] = shape[axis] == 1 ? 0 : bytes;
    bytes *= shape[axis];
  }
  plan.temporaries.push_back(bytes);
  return array;
}

}  // namespace transom::expr
