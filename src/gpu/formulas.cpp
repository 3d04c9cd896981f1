// Launches maps and reductions.
#include <algorithm>

#include "gpu/map.hpp"
#include "gpu/plan/kernel_source.hpp"
#include "gpu/plan/map_plan.hpp"
#include "gpu/plan/reduce_plan.hpp"
#include "gpu/plan_memory.hpp"
#include "gpu/reduce.hpp"

namespace transom::gpu {
namespace {

struct CompiledFormula {
  FormulaPlan plan;
  Kernel kernel;

  void launch(Queue const& queue) const {
    queue.launch(kernel, {plan.blocks, static_cast<unsigned>(plan.tile.threads)}, &plan.arguments);
  }
};

using FormulaMemory = PlanMemory<CompiledFormula>;

void append_formula(std::string& key, Formula const& formula) {
  append_bytes(key, formula.fold.value_or(expr::Op::input));
  append_bytes(key, formula.output_type);
  for (expr::Instruction const& instruction : formula.program.instructions) {
    append_bytes(key, instruction.op);
    append_bytes(key, instruction.type);
    append_bytes(key, instruction.arguments);
    append_bytes(key, instruction.index);
    append_bytes(key, instruction.constant);
  }
}

void make_formula_key(Queue const& queue, LoopNest const& nest, Formula const& formula,
                      FormulaMemory& memory) {
  std::string& key = memory.start_key(queue, nest);
  // Inputs at one address may mirror each other.
  std::span const inputs = std::span(nest.operands).subspan(1);
  for (auto const& input : inputs) {
    key +=
        static_cast<char>(std::ranges::find(inputs, input.data, &LoopNest::Operand::data) - inputs.begin());
  }
  append_formula(key, formula);
}

CompiledFormula compile_formula(Queue const& queue, FormulaPlan const& plan, Formula const& formula,
                                FormulaMemory& memory) {
  std::string identity;
  append_formula(identity, formula);
  return {plan, memory.kernel(queue, plan.tile, identity, [&](portable::Tile const& staged) {
            return kernel_source(staged, formula, queue.limits());
          })};
}

}  // namespace

void map(Queue const& queue, expr::Map const& step) {
  std::optional<FormulaMemory> spare;
  FormulaMemory& memory = FormulaMemory::of_this_thread(spare);
  Formula const formula{step.program, std::nullopt, step.program.type()};
  make_formula_key(queue, step.nest, formula, memory);
  CompiledFormula& compiled =
      memory.recall([&] { return compile_formula(queue, plan_map(step, queue.limits()), formula, memory); });
  compiled.plan.aim(step.nest, step.scalars);
  compiled.launch(queue);
}

void reduce(Queue const& queue, expr::Reduction const& step,
            std::function<std::byte*(std::size_t)> const& scratch) {
  std::optional<FormulaMemory> spare;
  FormulaMemory& memory = FormulaMemory::of_this_thread(spare);
  make_formula_key(queue, step.nest, {step.program, step.fold, step.output_type}, memory);
  // A copy, since `scratch` can be the caller's code, which may call the library.
  CompiledFormula compiled = memory.recall([&] {
    FormulaPlan const plan = plan_reduction(step, queue.limits());
    return compile_formula(queue, plan, formula_of(step, plan), memory);
  });
  compiled.plan.aim(step.nest, step.scalars);
  if (compiled.plan.partials == 1) return compiled.launch(queue);
  std::byte* const partials = scratch(partial_bytes(step, compiled.plan));
  compiled.plan.aim_output(partials);
  compiled.launch(queue);
  reduce(queue, NextRound(step, compiled.plan, partials).step(), scratch);
}

}  // namespace transom::gpu
