// Launches maps and reductions.
#include <algorithm>

#include "gpu/map.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/plan_memory.hpp"
#include "gpu/reduce.hpp"
#include "gpu/reduce/plan.hpp"
#include "gpu/tile/source.hpp"

namespace transom::gpu {
namespace {

struct CompiledProgram {
  ProgramPlan plan;
  Kernel kernel;

  void launch(Queue const& queue) const {
    queue.launch(kernel, {plan.blocks, static_cast<unsigned>(plan.tile.threads)}, &plan.arguments);
  }
};

using ProgramMemory = PlanMemory<CompiledProgram>;

void append_program(std::string& key, KernelProgram const& body) {
  append_bytes(key, body.reduction.value_or(expr::Op::input));
  append_bytes(key, body.output_type);
  for (expr::Instruction const& instruction : body.program.instructions) {
    append_bytes(key, instruction.op);
    append_bytes(key, instruction.type);
    append_bytes(key, instruction.arguments);
    append_bytes(key, instruction.index);
    append_bytes(key, instruction.constant);
  }
}

void make_program_key(Queue const& queue, LoopNest const& nest, KernelProgram const& body,
                      ProgramMemory& memory) {
  std::string& key = memory.start_key(queue, nest);
  // Inputs at one address may mirror each other.
  std::span const inputs = std::span(nest.operands).subspan(1);
  for (auto const& input : inputs) {
    key +=
        static_cast<char>(std::ranges::find(inputs, input.data, &LoopNest::Operand::data) - inputs.begin());
  }
  append_program(key, body);
}

CompiledProgram compile_program(Queue const& queue, ProgramPlan const& plan, KernelProgram const& body,
                                ProgramMemory& memory) {
  std::string identity;
  append_program(identity, body);
  return {plan, memory.kernel(queue, plan.tile, identity, [&](kernels::Tile const& staged) {
            return kernel_source(staged, body, queue.limits());
          })};
}

}  // namespace

void map(Queue const& queue, expr::Map const& step) {
  std::optional<ProgramMemory> spare;
  ProgramMemory& memory = ProgramMemory::of_this_thread(spare);
  KernelProgram const body{step.program, std::nullopt, step.program.type()};
  make_program_key(queue, step.nest, body, memory);
  CompiledProgram& compiled =
      memory.recall([&] { return compile_program(queue, plan_map(step, queue.limits()), body, memory); });
  compiled.plan.aim(step.nest, step.scalars);
  compiled.launch(queue);
}

void reduce(Queue const& queue, expr::Reduction const& step,
            std::function<std::byte*(std::size_t)> const& scratch) {
  std::optional<ProgramMemory> spare;
  ProgramMemory& memory = ProgramMemory::of_this_thread(spare);
  make_program_key(queue, step.nest, {step.program, step.reduction, step.output_type}, memory);
  // A copy, since `scratch` can be the caller's code, which may call the library.
  CompiledProgram compiled = memory.recall([&] {
    ProgramPlan const plan = plan_reduction(step, queue.limits());
    return compile_program(queue, plan, program_of(step, plan), memory);
  });
  compiled.plan.aim(step.nest, step.scalars);
  if (compiled.plan.partials == 1) return compiled.launch(queue);
  std::byte* const partials = scratch(partial_bytes(step, compiled.plan));
  compiled.plan.aim_output(partials);
  compiled.launch(queue);
  reduce(queue, NextRound(step, compiled.plan, partials).step(), scratch);
}

}  // namespace transom::gpu
