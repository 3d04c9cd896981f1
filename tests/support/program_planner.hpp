// Plans an expression for an H100 and runs nothing, so that its arrays can have any size.
#pragma once

#include <string>
#include <vector>

#include "exec/evaluate.hpp"
#include "gpu/planner.hpp"
#include "gpu/reduce/plan.hpp"
#include "gpu/tile/staging.hpp"
#include "support/random_program.hpp"

namespace transom::test {

class ProgramPlanner : public gpu::Planner {
 public:
  struct Launch {
    gpu::ProgramPlan plan;
    kernels::Tile staged;
    std::string source;
  };

  explicit ProgramPlanner(ProgramProblem const& problem) : Planner(arch::h100()) {
    std::vector<std::byte*> buffers(problem.arrays.size());
    for (std::byte*& buffer : buffers) buffer = address();
    exec::evaluate_with(*this, problem.out(buffers), Expression(problem.text), problem.operands(buffers));
  }

  /// For any number of results.
  ProgramPlanner(std::string const& text, DType dtype, Dims const& shape, char const* target = "sm_90")
      : Planner(arch::limits_of(hardware::architecture(target))) {
    Expression const expression(text);
    std::vector<Operand> const operands{{"x", ConstView(address(), dtype, shape)}};
    std::vector<View> outputs;
    for (Expression::Result const& result : expression.results(operands))
      outputs.emplace_back(address(), result.dtype, result.shape);
    exec::evaluate_with(*this, outputs, expression, operands);
  }

  std::vector<Launch> launches;
  std::size_t scratch_bytes = 0;

 private:
  std::byte* address() { return reinterpret_cast<std::byte*>(++arrays_ << 44); }

  void take(gpu::Launch const& launch, LoopNest const* /*nest*/) override {
    if (auto const* const work = std::get_if<gpu::ProgramLaunch>(&launch))
      launches.push_back(
          {work->plan, gpu::with_staging(work->plan.tile), kernel_call(*work, limits()).source()});
  }

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override {
    scratch_bytes += bytes;
    return address();
  }

  std::uintptr_t arrays_ = 0;
};

}  // namespace transom::test
