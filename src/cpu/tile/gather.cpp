#include "cpu/tile/gather.hpp"

#include "cpu/map/loops.hpp"
#include "cpu/tile/elements.hpp"
#include "cpu/tile/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tile/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Highway's scalar target has no vectors to speak of, and the planner gives it only elements.
#if HWY_TARGET != HWY_SCALAR
#include "cpu/tile/blocks-inl.hpp"
#include "cpu/tile/shuffles-inl.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

void gather_vectors([[maybe_unused]] GatherPlan const& plan, [[maybe_unused]] std::byte* to,
                    [[maybe_unused]] std::byte const* from, [[maybe_unused]] Background background) {
#if HWY_TARGET != HWY_SCALAR
  if (auto const* blocks = std::get_if<BlockGather>(&plan))
    return gather_blocks(*blocks, to, from, background);
  gather_shuffles(std::get<ShuffleGather>(plan), to, from, background);
#endif
}

std::int64_t target_vector_bytes() { return HWY_TARGET == HWY_SCALAR ? 1 : HWY_MAX_BYTES; }

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {
namespace {

void gather_elements(ElementGather const& plan, std::byte* to, std::byte const* from, Background background) {
  auto const run = [&plan, to, from, background](auto move) {
    Pace pace(background);
    for (Offsets const outer : plan.places.outer) {
      std::byte* const outer_to = to + outer.to;
      std::byte const* const outer_from = from + outer.from;
#pragma GCC unroll 4
      for (Offsets const inner : plan.places.inner) move(outer_to + inner.to, outer_from + inner.from);
      pace.add(std::ssize(plan.places.inner) * plan.element_size * plan.count);
    }
  };
  if (plan.count == 1) return with_element_move(plan.element_size, run);
  if (plan.step == 0) {
    return run([fill = fill_loop(plan.element_size), count = plan.count](
                   std::byte* row, std::byte const* element) { fill(row, element, count); });
  }
  with_element_move(plan.element_size, [&](auto move) {
    run([move, count = plan.count, size = plan.element_size, step = plan.step](std::byte* row,
                                                                               std::byte const* element) {
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < count; ++at) move(row + at * size, element + at * step);
    });
  });
}

}  // namespace

HWY_EXPORT(gather_vectors);
HWY_EXPORT(target_vector_bytes);

void gather(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background) {
  if (auto const* elements = std::get_if<ElementGather>(&plan))
    return gather_elements(*elements, to, from, background);
  HWY_DYNAMIC_DISPATCH(gather_vectors)(plan, to, from, background);
}

std::int64_t vector_bytes() { return HWY_DYNAMIC_DISPATCH(target_vector_bytes)(); }

}  // namespace transom::cpu
#endif
