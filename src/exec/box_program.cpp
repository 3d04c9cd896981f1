#include "exec/box_program.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "cpu/map/map.hpp"
#include "cpu/map/program.hpp"
#include "cpu/reduce/reduce.hpp"
#include "cpu/tile/workspace.hpp"
#include "exec/boxes.hpp"
#include "exec/device/memory.hpp"
#include "expr/lower/backend.hpp"

namespace transom::exec {
namespace {

using expr::Fusion;
using expr::Instruction;

/// To store a value and load it again is worth about so many simple operations.
constexpr int cost_of_keeping = 3;
constexpr std::size_t most_kept = 12;

LoopNest::Operand const& operand_of(Fusion const& step, int index) {
  return index < expr::first_inner ? step.nest.input(index) : step.inner[index - expr::first_inner].target;
}

std::vector<Instruction> needed_for(Fusion const& step, int value) {
  return expr::subprogram(step.program, {&value, 1}).instructions;
}

bool has_room_for_inputs(Fusion const& step) {
  auto const fits = [&](Fusion::Result const& result) {
    return std::ranges::count(needed_for(step, result.value), Op::input, &Instruction::op) <= cpu::max_inputs;
  };
  return std::ranges::all_of(step.inner, fits) && std::ranges::all_of(step.results, fits);
}

struct Dependence {
  int cost = 0;
  Dims strides;  ///< In the order of its fullest input, and 0 only where it does not change.
};

Dependence dependence_of(Fusion const& step, int value) {
  Dependence found{.strides = cpu::filled(step.nest.rank(), 0)};
  for (Instruction const& instruction : needed_for(step, value)) {
    found.cost += traits_of(instruction.op).cost;
    if (instruction.op != Op::input) continue;
    Dims strides = operand_of(step, instruction.index).strides;
    if (repeating_axes(strides).count() < repeating_axes(found.strides).count())
      std::swap(strides, found.strides);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (found.strides[axis] == 0 && strides[axis] != 0) found.strides[axis] = max_phantom_bytes;
    }
  }
  return found;
}

/// Turns the values that are worth it into inner results with no reduction. `program` is the step's.
void keep_values(Fusion& step, expr::Program& program) {
  auto const count = static_cast<int>(program.instructions.size());
  std::vector<std::set<int>> passes(count);                  // That need each value.
  std::vector<std::size_t> fewest_repeats(count, max_rank);  // Among the axes of those passes.
  int pass = 0;
  for (auto const* const results : {&step.inner, &step.results}) {
    for (Fusion::Result const& result : *results) {
      passes[result.value].insert(pass++);
      fewest_repeats[result.value] = std::min(
          fewest_repeats[result.value], result.reduction ? 0 : repeating_axes(result.target.strides).count());
    }
  }
  for (int value = count; value-- > 0;) {
    Instruction const instruction = program.instructions[value];
    if (passes[value].empty() || arity(instruction.op) == 0) continue;
    auto const [cost, strides] = dependence_of(step, value);
    std::size_t const repeats = repeating_axes(strides).count();
    if (repeats < strides.size() && step.inner.size() < most_kept &&
        (repeats > fewest_repeats[value] || (passes[value].size() > 1 && cost > cost_of_keeping))) {
      program.instructions[value] = {.op = Op::input,
                                     .type = instruction.type,
                                     .index = expr::first_inner + static_cast<int>(step.inner.size())};
      if (has_room_for_inputs(step)) {
        step.inner.push_back({static_cast<int>(program.instructions.size()),
                              std::nullopt,
                              instruction.type,
                              {nullptr, size_of(instruction.type), strides}});
        program.instructions.push_back(instruction);
        passes[value] = {pass++};
        fewest_repeats[value] = repeats;
      } else {
        program.instructions[value] = instruction;
      }
    }
    for (int const argument : std::span(instruction.arguments).first(arity(instruction.op))) {
      passes[argument].insert(passes[value].begin(), passes[value].end());
      fewest_repeats[argument] = std::min(fewest_repeats[argument], fewest_repeats[value]);
    }
  }
}

/// The inner results, each after those that it reads.
std::vector<Fusion::Result const*> in_order(Fusion const& step) {
  std::vector<Fusion::Result const*> order;
  auto const is_done = [&](Fusion::Result const& result) { return std::ranges::count(order, &result) != 0; };
  auto const is_ready = [&](Instruction const& instruction) {
    return instruction.op != Op::input || instruction.index < expr::first_inner ||
           is_done(step.inner[instruction.index - expr::first_inner]);
  };
  while (order.size() < step.inner.size()) {
    for (Fusion::Result const& result : step.inner) {
      if (!is_done(result) && std::ranges::all_of(needed_for(step, result.value), is_ready))
        order.push_back(&result);
    }
  }
  return order;
}

}  // namespace

// Scratch is the first phantom, and the corners are the others.
BoxProgram::BoxProgram(Fusion const& step, cpu::Tuning const& tuning) {
  expr::Program program = step.program;
  Fusion box{program, {}, step.nest, step.results, step.inner};
  keep_values(box, program);
  int corner = 0;
  for (LoopNest::Operand& input : std::span(box.nest.operands).subspan(1)) input.data = phantom(++corner);
  for (Fusion::Result& result : box.results) result.target.data = phantom(++corner);
  for (Fusion::Result& result : box.inner) {
    result.target.strides = packed_strides(box.nest.extents, result.target);
    result.target.data = phantom(0) + scratch_bytes_;
    scratch_bytes_ += cpu::Arena::room_for(distinct_bytes(box.nest.extents, result.target));
  }

  auto const add_pass = [&](Fusion::Result const& result, bool is_inner) {
    cpu::Tuning alone = tuning;
    alone.tasks = alone.threads = 1;
    alone.streaming &= !is_inner;
    expr::FusionPart const part(box, result);
    // What comes from scratch alone need not be prefetched.
    LoopNest const nest = part.map().nest;
    alone.staged &= std::ranges::any_of(std::span(nest.operands).subspan(alone.streaming ? 0 : 1),
                                        [](auto const& operand) { return phantom_at(operand.data) != 0; });
    passes_.push_back(part.reduces() ? cpu::plan_reduction(part.reduction(), alone)
                                     : cpu::plan_map(part.map(), alone));
  };
  for (Fusion::Result const* const result : in_order(box)) add_pass(*result, true);
  for (Fusion::Result const& result : box.results) add_pass(result, false);
}

void BoxProgram::run(std::span<std::byte* const> corners, std::byte* scratch,
                     std::span<expr::Value const> scalars) const {
  std::vector<std::uintptr_t> shifts(corners.size() + 1);
  for (std::size_t at = 0; at < shifts.size(); ++at) {
    shifts[at] = reinterpret_cast<std::uintptr_t>(at == 0 ? scratch : corners[at - 1]) -
                 reinterpret_cast<std::uintptr_t>(phantom(static_cast<int>(at)));
  }
  Options const options;
  device::ScratchBlocks more(Device::cpu(), options);
  for (cpu::Task const& pass : passes_) pass({shifts, scalars, &options}, std::ref(more));
}

}  // namespace transom::exec
