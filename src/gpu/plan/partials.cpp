#include "gpu/plan/partials.hpp"

namespace transom::gpu {

Partials partials_of(LoopNest const& nest, expr::Type type) {
  Partials partials{{}, size_of(type)};
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    bool const kept = nest.output().strides[axis] != 0;
    partials.strides.push_back(kept ? partials.bytes : 0);
    if (kept) partials.bytes *= nest.extents[axis];
  }
  return partials;
}

std::size_t partial_bytes(expr::Reduction const& step, FormulaPlan const& plan) {
  return partials_of(step.nest, step.program.type()).bytes * plan.partials;
}

NextRound::NextRound(expr::Reduction const& previous, FormulaPlan const& plan, std::byte* partials)
    : program_{{{.op = expr::Op::input, .type = previous.program.type()}}},
      fold_(previous.fold),
      output_type_(previous.output_type) {
  LoopNest::Operand const& out = previous.nest.output();
  std::int64_t stride = size_of(program_.type());
  nest_.operands = {{out.data, out.element_size, {}}, {partials, stride, {}}};
  auto const add_axis = [&](std::int64_t extent, std::int64_t out_stride) {
    if (extent == 1) return;
    nest_.extents.push_back(extent);
    nest_.operands[0].strides.push_back(out_stride);
    nest_.operands[1].strides.push_back(stride);
    stride *= extent;
  };
  for (std::size_t axis = 0; axis < previous.nest.rank(); ++axis) {
    if (out.strides[axis] != 0) add_axis(previous.nest.extents[axis], out.strides[axis]);
    if (axis == 0) add_axis(plan.joined_rows, 0);
  }
  add_axis(plan.partials / plan.joined_rows, 0);
}

}  // namespace transom::gpu
