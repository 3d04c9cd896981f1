#include "cpu/chains.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace transom::cpu {
namespace {

using Action = Link::Action;
using Steps = std::span<Routine::Step const>;

bool reads(Routine::Step const& step, int slot) { return std::ranges::count(step.arguments, slot) > 0; }

/// Whether a step reads what is in `slot` now.
bool is_needed(int slot, Steps later) {
  auto const next =
      std::ranges::find_if(later, [&](auto const& step) { return reads(step, slot) || step.to == slot; });
  return next != later.end() && reads(*next, slot);
}

/// The link that does what `step` does, if the value so far is that of `slot`.
std::optional<Link> link_for(Routine::Step const& step, int slot) {
  auto const [op, argument, result] = step.signature;
  if (argument != Type::float32 || !reads(step, slot)) return std::nullopt;
  if (op == Op::cast && chain_can_store(result)) return Link{Action::store, result, step.to};
  bool const on_left = step.arguments[0] == slot;
  int const other = step.arguments[on_left ? 1 : 0];
  auto const link = [&](Action action) { return Link{action, Type::float32, other}; };
  if (other == slot) return op == Op::multiply ? std::optional(link(Action::square)) : std::nullopt;
  if (op == Op::add) return link(Action::add);
  if (op == Op::multiply) return link(Action::multiply);
  if (op == Op::subtract) return link(on_left ? Action::subtract : Action::subtract_from);
  if (op == Op::divide) return link(on_left ? Action::divide : Action::divide_into);
  return std::nullopt;
}

/// The longest that begins with the first of `steps`, or none if it is too short to gain anything.
Routine::Chain chain_from(Steps steps) {
  constexpr std::size_t fewest_steps = 3;
  Signature const first = steps[0].signature;
  if (steps.size() < fewest_steps || !chain_can_load(first.argument)) return {};
  int const source = steps[0].arguments[0];
  bool const widens = first.op == Op::cast && first.result == Type::float32;
  Routine::Chain chain{.links = {{Action::load, first.argument, source}}, .steps = widens ? 1U : 0U};

  int slot = widens ? steps[0].to : source;
  for (; chain.steps < steps.size() && chain.links.back().action != Action::store; ++chain.steps) {
    Routine::Step const& step = steps[chain.steps];
    std::optional<Link> const link = link_for(step, slot);
    if (!link || (chain.steps > 0 && is_needed(slot, steps.subspan(chain.steps + 1)))) break;
    chain.links.push_back(*link);
    slot = step.to;
  }
  // Wider results in the source's own register would overtake the loads.
  if (chain.steps < fewest_steps || (widens && slot == source)) return {};
  if (chain.links.back().action != Action::store) chain.links.push_back({Action::store, Type::float32, slot});
  return chain;
}

}  // namespace

void find_chains(Routine& routine) {
  routine.run_chain = chain_loop();
  if (routine.run_chain == nullptr) return;
  for (std::size_t at = 0; at < routine.steps.size();
       at += std::max<std::size_t>(1, routine.steps[at].chain.steps)) {
    routine.steps[at].chain = chain_from(Steps(routine.steps).subspan(at));
  }
}

}  // namespace transom::cpu
