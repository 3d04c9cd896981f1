// Plans an expression for an H100 and runs nothing, so that its arrays can have any size.
#pragma once

#include <string>
#include <vector>

#include "exec/evaluate.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/reduce/plan.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"
#include "support/random_program.hpp"

namespace transom::test {

class ProgramPlanner : public expr::Backend {
 public:
  struct Launch {
    gpu::ProgramPlan plan;
    kernels::Tile staged;
    std::string source;
  };

  explicit ProgramPlanner(ProgramProblem const& problem) {
    std::vector<std::byte*> buffers(problem.arrays.size());
    for (std::byte*& buffer : buffers) buffer = address();
    exec::evaluate_with(*this, problem.out(buffers), Expression(problem.text), problem.operands(buffers));
  }

  std::vector<Launch> launches;
  std::size_t scratch_bytes = 0;

 private:
  std::byte* address() { return reinterpret_cast<std::byte*>(++arrays_ << 44); }

  void add(gpu::ProgramPlan const& plan, gpu::KernelProgram const& body) {
    kernels::Tile const tile = gpu::with_staging(plan.tile);
    launches.push_back({plan, tile, gpu::kernel_source(tile, body, arch::h100())});
  }

  [[nodiscard]] bool needs_aligned_elements() const override { return true; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override {
    scratch_bytes += bytes;
    return address();
  }
  void copy(LoopNest const& /*nest*/) override {}
  void multiply(expr::Matmul const& /*matmul*/) override {}
  void map(expr::Map const& step) override {
    add(gpu::plan_map(step, arch::h100()), {step.program, std::nullopt, step.program.type()});
  }
  void reduce(expr::Reduction const& step) override {
    gpu::ProgramPlan const plan = gpu::plan_reduction(step, arch::h100());
    add(plan, gpu::program_of(step, plan));
    if (plan.partials > 1) reduce(gpu::NextRound(step, plan, scratch(gpu::partial_bytes(step, plan))).step());
  }

  std::uintptr_t arrays_ = 0;
};

}  // namespace transom::test
