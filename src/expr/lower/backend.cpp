// What a back end need not do for itself.
#include "expr/lower/backend.hpp"

#include <algorithm>
#include <utility>

#include "math/value.hpp"

namespace transom::expr {

FusionPart::FusionPart(Fusion const& whole, Fusion::Result result)
    : scalars_(whole.scalars),
      result_(std::move(result)),
      program_(subprogram(whole.program, {&result_.value, 1})) {
  Dims kept = whole.nest.extents;
  for (std::size_t axis = 0; axis < kept.size(); ++axis)
    kept[axis] = result_.target.strides[axis] == 0 ? 1 : kept[axis];
  Dims const& shape = result_.reduction ? whole.nest.extents : kept;
  std::vector<ConstView> inputs;
  for (Instruction& instruction : program_.instructions) {
    if (instruction.op != Op::input) continue;
    int const index = std::exchange(instruction.index, static_cast<int>(inputs.size()));
    LoopNest::Operand const& input =
        index < first_inner ? whole.nest.input(index) : whole.inner[index - first_inner].target;
    inputs.emplace_back(input.data, to_dtype(instruction.type), shape, input.strides);
  }
  View const out(result_.target.data, to_dtype(result_.output_type), kept, result_.target.strides);
  if (kept == shape) result_.reduction.reset();
  nest_ = result_.reduction ? make_reduction_nest(out, shape, inputs) : make_loop_nest(out, inputs);
}

void Backend::fuse(Fusion const& step) {
  for (Fusion::Result const& result : step.results) {
    FusionPart const part(step, result);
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
