#include "gpu/plan/direct_plan.hpp"

#include <algorithm>
#include <bit>

namespace transom::gpu {

DirectPlan plan_direct(WordNest const& nest, DirectShape shape) {
  using portable::Divider;
  LoopNest const& loops = nest.loops;
  DirectPlan plan{};
  plan.direct = {.word = nest.word(),
                 .threads = shape.threads,
                 .index_bits = index_bits(nest),
                 .rank = static_cast<int>(std::bit_ceil<unsigned>(std::max(nest.rank(), shape.min_rank))),
                 .words_per_thread = shape.words_per_thread};

  std::int64_t const in_begin = byte_range(loops.extents, loops.input()).begin;
  std::int64_t const out_begin = byte_range(loops.extents, loops.output()).begin;
  plan.arguments.out = reinterpret_cast<char*>(loops.output().data + out_begin);
  plan.arguments.in = reinterpret_cast<char const*>(loops.input().data + in_begin);
  plan.arguments.out_first = -out_begin;
  plan.arguments.in_first = -in_begin;
  plan.arguments.words = loops.size();
  for (int axis = 0; axis < plan.direct.rank; ++axis) {
    portable::DirectAxis& described = plan.arguments.axes[axis];
    described.extent = Divider::by(axis < nest.rank() ? nest.extent(axis) : 1);
    if (axis >= nest.rank()) continue;
    described.out_stride = loops.output().strides[axis];
    described.in_stride = loops.input().strides[axis];
  }
  plan.blocks = portable::divide_up<unsigned>(plan.arguments.words, shape.threads * shape.words_per_thread);
  return plan;
}

}  // namespace transom::gpu
