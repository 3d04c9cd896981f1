// Launches copies. Planning can take hundreds of microseconds and a launch about three, so each thread
// remembers its recent plans, with their kernels, and only moves them to the addresses at hand.
#include "gpu/copy.hpp"

#include <array>
#include <iterator>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "gpu/plan/copy_plan.hpp"
#include "gpu/plan/kernel_source.hpp"
#include "gpu/plan/staging.hpp"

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

/// Dropping one entry at a time keeps most hits when a loop has slightly more keys than fit.
template <class Value>
Value& remember(std::unordered_map<std::string, Value>& table, std::string const& key, Value value) {
  constexpr std::size_t capacity = 256;
  // The table's order is unrelated to use, and the key's hash picks a place in it.
  if (table.size() == capacity)
    table.erase(std::next(table.begin(), std::hash<std::string>{}(key) % capacity));
  return table[key] = std::move(value);
}

struct Memory {
  std::unordered_map<std::string, Remembered> plans;
  std::unordered_map<std::string, Kernel> tile_kernels;
  std::string key;  ///< Kept, so that a hit allocates nothing.
};

/// Null once the thread has begun to end: static destructors and `atexit` handlers can still make copies.
Memory* this_threads_memory() {
  thread_local bool destroyed = false;
  struct Owner {
    Memory memory;
    ~Owner() { destroyed = true; }
  };
  if (destroyed) return nullptr;
  thread_local Owner owner;
  return &owner.memory;
}

template <class Value>
void append_bytes(std::string& key, Value const* values, std::size_t count = 1) {
  key.append(reinterpret_cast<char const*>(values), count * sizeof(Value));
}

std::uintptr_t address(LoopNest::Operand const& operand) {
  return reinterpret_cast<std::uintptr_t>(operand.data);
}

/// All that a plan depends on.
void make_key(Queue const& queue, LoopNest const& nest, std::string& key) {
  std::array<std::uint64_t, 4> const head{
      queue.context_id(), static_cast<std::uint64_t>(nest.output().element_size),
      address(nest.output()) % planned_alignment, address(nest.input()) % planned_alignment};
  key.clear();
  append_bytes(key, head.data(), head.size());
  append_bytes(key, nest.extents.begin(), nest.rank());
  for (auto const& operand : nest.operands) append_bytes(key, operand.strides.begin(), nest.rank());
}

Kernel kernel_for(Queue const& queue, DirectPlan const& plan, Memory& /*memory*/) {
  return queue.kernel(kernel_source(plan.direct));
}

/// Many shapes share a tile, and its staging is worked out only for the first.
Kernel kernel_for(Queue const& queue, TilePlan const& plan, Memory& memory) {
  std::uint64_t const context = queue.context_id();
  std::string key;
  append_bytes(key, &context);
  append_bytes(key, &plan.tile);
  if (auto const found = memory.tile_kernels.find(key); found != memory.tile_kernels.end())
    return found->second;
  portable::Tile const tile = with_staging(plan.tile, queue.limits().warp_size);
  return remember(memory.tile_kernels, key, queue.kernel(kernel_source(tile, queue.limits())));
}

Remembered& recall(Queue const& queue, LoopNest const& nest, Memory& memory) {
  make_key(queue, nest, memory.key);
  if (auto const found = memory.plans.find(memory.key); found != memory.plans.end()) return found->second;

  Remembered fresh{{}, address(nest.output()), address(nest.input())};
  for (CopyPlan const& plan : plan_copy(nest, queue.limits())) {
    fresh.steps.push_back(
        {plan, std::visit([&](auto const& chosen) { return kernel_for(queue, chosen, memory); }, plan)});
  }
  return remember(memory.plans, memory.key, std::move(fresh));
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
  Memory* const kept = this_threads_memory();
  std::optional<Memory> for_this_call;
  Remembered& remembered = recall(queue, nest, kept != nullptr ? *kept : for_this_call.emplace());
  move_plans(remembered, nest);
  for (Step const& step : remembered.steps) {
    std::visit(
        [&](auto const& plan) { queue.launch(step.kernel, {plan.blocks, plan.threads()}, &plan.arguments); },
        step.plan);
  }
}

}  // namespace transom::gpu
