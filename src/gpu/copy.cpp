#include "gpu/copy.hpp"

#include <optional>
#include <utility>

#include "gpu/copy/plan.hpp"
#include "gpu/plan_memory.hpp"
#include "gpu/tile/source.hpp"

namespace transom::gpu {
namespace {

struct Step {
  CopyPlan plan;
  Kernel kernel;
};

struct Remembered {
  std::vector<Step> steps;
  std::uintptr_t out;  ///< The addresses that the plans hold now.
  std::uintptr_t in;
};

using Memory = PlanMemory<Remembered>;

std::uintptr_t address(LoopNest::Operand const& operand) {
  return reinterpret_cast<std::uintptr_t>(operand.data);
}

Kernel kernel_for(Queue const& queue, DirectPlan const& plan, Memory& /*memory*/) {
  return queue.kernel(kernel_source(plan.direct));
}

Kernel kernel_for(Queue const& queue, TilePlan const& plan, Memory& memory) {
  return memory.kernel(queue, plan.tile, {},
                       [&](kernels::Tile const& staged) { return kernel_source(staged, queue.limits()); });
}

Remembered& recall(Queue const& queue, LoopNest const& nest, Memory& memory) {
  memory.start_key(queue, nest);
  return memory.recall([&] {
    Remembered fresh{{}, address(nest.output()), address(nest.input())};
    for (CopyPlan const& plan : plan_copy(nest, queue.limits())) {
      fresh.steps.push_back(
          {plan, std::visit([&](auto const& chosen) { return kernel_for(queue, chosen, memory); }, plan)});
    }
    return fresh;
  });
}

template <class Char>
void move_by(Char*& pointer, std::uintptr_t distance) {
  pointer = reinterpret_cast<Char*>(reinterpret_cast<std::uintptr_t>(pointer) + distance);
}

void move_plans(Remembered& remembered, LoopNest const& nest) {
  std::uintptr_t const out = address(nest.output()) - std::exchange(remembered.out, address(nest.output()));
  std::uintptr_t const in = address(nest.input()) - std::exchange(remembered.in, address(nest.input()));
  for (Step& step : remembered.steps) {
    if (auto* const direct = std::get_if<DirectPlan>(&step.plan)) {
      move_by(direct->arguments.out, out);
      move_by(direct->arguments.in, in);
    } else {
      move_by(std::get<TilePlan>(step.plan).arguments.operands[0].base, out);
      move_by(std::get<TilePlan>(step.plan).arguments.operands[1].base, in);
    }
  }
}

}  // namespace

void copy(Queue const& queue, LoopNest const& nest) {
  if (nest.rank() == 0)
    return queue.copy_bytes(nest.output().data, nest.input().data, nest.output().element_size);
  std::optional<Memory> spare;
  Remembered& remembered = recall(queue, nest, Memory::of_this_thread(spare));
  move_plans(remembered, nest);
  for (Step const& step : remembered.steps) {
    std::visit(
        [&](auto const& plan) { queue.launch(step.kernel, {plan.blocks, plan.threads()}, &plan.arguments); },
        step.plan);
  }
}

void prepare(Queue const& queue, LoopNest const& nest) {
  std::optional<Memory> spare;
  if (nest.rank() != 0) recall(queue, nest, Memory::of_this_thread(spare));
}

}  // namespace transom::gpu
