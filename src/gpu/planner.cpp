#include "gpu/planner.hpp"

#include "gpu/reduce/plan.hpp"
#include "gpu/tuning.hpp"

namespace transom::gpu {
namespace {

std::string layout_of(LoopNest const& nest) {
  std::string layout;
  append_bytes(layout, *nest.extents.begin(), nest.rank());
  for (LoopNest::Operand const& operand : nest.operands) {
    append_bytes(layout, operand.element_size);
    append_bytes(layout, reinterpret_cast<std::uintptr_t>(operand.data) % planned_alignment);
    append_bytes(layout, *operand.strides.begin(), nest.rank());
  }
  return layout;
}

template <class Char>
void move_pointer(Char*& pointer, std::byte const* from, std::byte const* to) {
  auto const number = [](void const* address) { return reinterpret_cast<std::uintptr_t>(address); };
  pointer = reinterpret_cast<Char*>(number(pointer) - number(from) + number(to));
}

}  // namespace

expr::InPlaceTuning Planner::in_place_tuning(std::int64_t array_bytes) const {
  return {.scratch_bytes = expr::usual_scratch_bytes(array_bytes),
          .cached_bytes = tuning_for(gpu_).cached_bytes,
          .step_bytes = tuning_for(gpu_).step_bytes,
          .transposes_well = transposes_well};
}

void Planner::copy(LoopNest const& nest) {
  std::byte* const out = nest.output().data;
  std::byte* const in = nest.input().data;
  if (nest.rank() == 0)
    return take(Memcpy{out, in, static_cast<std::size_t>(nest.output().element_size)}, &nest);
  std::string const layout = layout_of(nest);
  if (!copies_.contains(layout)) copies_.insert({layout, {plan_copy(nest, gpu_), out, in}});
  PlannedCopy const& planned = copies_.at(layout);
  for (CopyPlan piece : planned.launches) {
    auto* const direct = std::get_if<DirectPlan>(&piece);
    if (direct != nullptr) {
      move_pointer(direct->arguments.out, planned.out, out);
      move_pointer(direct->arguments.in, planned.in, in);
      take(*direct, &nest);
    } else {
      auto& tiles = std::get<TilePlan>(piece);
      move_pointer(tiles.arguments.operands[kernels::output].base, planned.out, out);
      move_pointer(tiles.arguments.operands[input].base, planned.in, in);
      take(tiles, &nest);
    }
  }
}

void Planner::map(expr::Map const& step) {
  take(ProgramLaunch(plan(step), {step.program, std::nullopt, step.program.type()}, step.scalars),
       &step.nest);
}

void Planner::reduce(expr::Reduction const& step) {
  ProgramPlan chosen = plan(step);
  std::byte* const partials = chosen.partials > 1 ? scratch(partial_bytes(step, chosen)) : nullptr;
  if (partials != nullptr)
    chosen.arguments.tile.operands[kernels::output].base = reinterpret_cast<char*>(partials);
  take(ProgramLaunch(chosen, program_of(step, chosen), step.scalars), &step.nest);
  if (partials != nullptr) Planner::reduce(NextRound(step, chosen, partials).step());
}

void Planner::multiply(expr::Matmul const& matmul) { launch_matmul(matmul, plan(matmul), gpu_, *this); }

void Planner::transpose_squares(Squares const& squares) {
  for (SquaresLaunch const& piece : plan_squares(squares))
    std::visit([&](auto const& work) { take(work, nullptr); }, piece);
}

ProgramPlan Planner::plan(expr::Map const& step) { return plan_map(step, gpu_); }

ProgramPlan Planner::plan(expr::Reduction const& step) { return plan_reduction(step, gpu_); }

MatmulPlan Planner::plan(expr::Matmul const& matmul) { return plan_matmul(matmul, gpu_, 1 << 30); }

}  // namespace transom::gpu
