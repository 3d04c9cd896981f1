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
                 .rank = 0,
                 .words_per_thread = shape.words_per_thread};

  std::int64_t const in_begin = byte_range(loops.extents, loops.input()).begin;
  std::int64_t const out_begin = byte_range(loops.extents, loops.output()).begin;
  plan.arguments.out = reinterpret_cast<char*>(loops.output().data + out_begin);
  plan.arguments.in = reinterpret_cast<char const*>(loops.input().data + in_begin);
  plan.arguments.out_first = -out_begin;
  plan.arguments.in_first = -in_begin;
  plan.arguments.words = loops.size();
  int rank = 0;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (nest.extent(axis) == 1) continue;  // Left by cutting a long copy into pieces.
    plan.arguments.axes[rank++] = {Divider::by(nest.extent(axis)),
                                   static_cast<portable::Uint64>(loops.output().strides[axis]),
                                   static_cast<portable::Uint64>(loops.input().strides[axis])};
  }
  plan.direct.rank = static_cast<int>(std::bit_ceil<unsigned>(std::max(rank, shape.min_rank)));
  for (; rank < plan.direct.rank; ++rank) plan.arguments.axes[rank].extent = Divider::by(1);
  plan.blocks = portable::divide_up<unsigned>(plan.arguments.words, shape.threads * shape.words_per_thread);
  return plan;
}

}  // namespace transom::gpu
