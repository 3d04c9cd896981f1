#include "gpu/planner.hpp"

#include "gpu/reduce/plan.hpp"
#include "gpu/tuning.hpp"
#include "os/fail.hpp"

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

void Planner::copy_pieces(std::span<LoopNest const> nests) {
  std::optional<PiecesPlan> const together = plan_pieces(nests);
  together ? take(*together, nullptr) : Backend::copy_pieces(nests);
}

void Planner::map(expr::Map const& step) {
  if (std::optional<expr::Fusion> const turned = turned_map(step)) {
    if (std::optional<ProgramPlan> const chosen = plan(*turned)) return launch(*turned, *chosen);
  }
  take(ProgramLaunch(plan(step), KernelProgram(step.program), step.scalars), &step.nest);
}

void Planner::reduce(expr::Reduction const& step) { Planner::fuse(fusion_of(step)); }

void Planner::fuse(expr::Fusion const& step) {
  if (std::optional<ProgramPlan> const chosen = plan(step)) return launch(step, *chosen);
  if (step.results.size() > 1 && step.inner.empty()) return Backend::fuse(step);
  fail(ErrorCode::invalid_argument, "a reduction of {} terms over {} axes is too large for one GPU launch",
       step.nest.size(), step.nest.rank());
}

bool Planner::holds_spans(expr::Fusion const& step) const { return is_worth_chaining(step, gpu_); }

void Planner::launch(expr::Fusion const& step, ProgramPlan chosen) {
  std::span const partials(chosen.arguments.groups.outputs,
                           chosen.partials > 1 ? chosen.tile.reduction.totals : 0);
  for (std::size_t which = 0; which < partials.size(); ++which)
    partials[which] = reinterpret_cast<char*>(scratch(partial_bytes(step, which, chosen)));
  LoopNest nest = step.nest;
  for (expr::Fusion::Result const& result : std::span(step.results).last(chosen.tile.stores))
    nest.operands.push_back(result.target);
  take(ProgramLaunch(chosen, program_of(step, chosen), step.scalars), &nest);
  for (std::size_t which = 0; which < partials.size(); ++which)
    Planner::reduce(NextRound(step, which, chosen, reinterpret_cast<std::byte*>(partials[which])).step());
}

void Planner::write_indices(View const& out) {
  take(IndicesLaunch{{static_cast<char*>(out.data()), static_cast<unsigned>(out.size())}}, nullptr);
}

void Planner::multiply(expr::Matmul const& matmul) { launch_matmul(matmul, plan(matmul), gpu_, *this); }

void Planner::transpose_squares(Squares const& squares) {
  for (SquaresLaunch const& piece : plan_squares(squares))
    std::visit([&](auto const& work) { take(work, nullptr); }, piece);
}

ProgramPlan Planner::plan(expr::Map const& step) { return plan_map(step, gpu_); }

std::optional<ProgramPlan> Planner::plan(expr::Fusion const& step) { return plan_fusion(step, gpu_); }

MatmulPlan Planner::plan(expr::Matmul const& matmul) { return plan_matmul(matmul, gpu_, 1 << 30); }

}  // namespace transom::gpu
