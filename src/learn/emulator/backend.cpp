#include "learn/emulator/backend.hpp"

#include <algorithm>
#include <variant>

#include "gpu/map/plan.hpp"
#include "gpu/reduce/plan.hpp"
#include "learn/emulator/copy_kernels.hpp"
#include "learn/emulator/matmul_kernels.hpp"
#include "learn/emulator/program_kernels.hpp"

namespace transom::emulator {

// Not zeros, which would hide a partial sum that was never written.
std::byte* Backend::scratch(std::size_t bytes) {
  return scratch_.emplace_back(bytes, std::byte{0x7B}).data();
}

void Backend::copy(LoopNest const& nest) {
  for (gpu::CopyPlan const& chosen : gpu::plan_copy(nest, gpu_)) launch(chosen, nest);
}

void Backend::map(expr::Map const& step) {
  gpu::ProgramPlan chosen = plan(step);
  chosen.aim(step.nest, step.scalars);
  launch(chosen, {step.program, std::nullopt, step.program.type()}, step.nest);
}

void Backend::reduce(expr::Reduction const& step) {
  gpu::ProgramPlan chosen = plan(step);
  chosen.aim(step.nest, step.scalars);
  std::byte* const partials = chosen.partials > 1 ? scratch(gpu::partial_bytes(step, chosen)) : nullptr;
  if (partials != nullptr) chosen.aim_output(partials);
  launch(chosen, gpu::program_of(step, chosen), step.nest);
  if (partials != nullptr) reduce(gpu::NextRound(step, chosen, partials).step());
}

void Backend::multiply(expr::Matmul const& matmul) { gpu::launch_matmul(matmul, plan(matmul), gpu_, *this); }

void Backend::launch(gpu::CopyPlan const& chosen, LoopNest const& /*nest*/) {
  std::visit([&](auto const& any) { run(any, random_()); }, chosen);
}

void Backend::launch(gpu::ProgramPlan const& chosen, gpu::KernelProgram const& body,
                     LoopNest const& /*nest*/) {
  run(chosen, body, random_());
}

void Backend::clear(std::byte* data, std::size_t bytes) { std::fill_n(data, bytes, std::byte{}); }
void Backend::launch(gpu::PortableLaunch const& work) { run(work, random_()); }
void Backend::launch(gpu::SplitLaunch const& work) { run(work, random_()); }
void Backend::launch(gpu::TensorLaunch const& work) { run(work, random_()); }

gpu::MatmulPlan Backend::plan(expr::Matmul const& matmul) { return gpu::plan_matmul(matmul, gpu_, 1 << 30); }

gpu::ProgramPlan Backend::plan(expr::Map const& step) { return gpu::plan_map(step, gpu_); }
gpu::ProgramPlan Backend::plan(expr::Reduction const& step) { return gpu::plan_reduction(step, gpu_); }

}  // namespace transom::emulator
