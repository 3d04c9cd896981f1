// The kernels compile, with no GPU, for the oldest, the tuned and the newest generation.
#include <gtest/gtest.h>

#include <memory>
#include <variant>

#include "gpu/plan/copy_plan.hpp"
#include "gpu/plan/kernel_source.hpp"
#include "gpu/plan/mirror_plan.hpp"
#include "gpu/plan/product_source.hpp"
#include "gpu/plan/staging.hpp"
#include "gpu/runtime/cuda/nvrtc.hpp"
#include "support/formula_planner.hpp"
#include "support/random_copy.hpp"

namespace transom::gpu {
namespace {

using test::permutation;

std::string source_of(DirectPlan const& plan) { return kernel_source(plan.direct); }
std::string source_of(TilePlan const& plan) { return kernel_source(with_staging(plan.tile), arch::h100()); }

test::CopyProblem every_other_column() {
  test::CopyProblem problem = permutation(2, {3000, 3000}, {1, 0});
  for (std::int64_t& stride : problem.in.strides) stride *= 2;
  return problem;
}

class CompiledKernels : public testing::TestWithParam<char const*> {
 protected:
  void SetUp() override {
    try {
      compiler_ = cuda::find_nvrtc();
    } catch (Error const& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void expect_compiles(std::string const& source, std::string const& suffix = "") const {
    EXPECT_NE(compiler_->compile(source, GetParam() + suffix).find("transom_kernel"), std::string::npos)
        << source;
  }

  /// A GPU newer than NVRTC gets PTX.
  [[nodiscard]] std::string ptx_of(std::string const& source) const {
    return compiler_->compile(source, "sm_990");
  }

 private:
  std::unique_ptr<Compiler> compiler_;
};

TEST_P(CompiledKernels, EveryKindOfCopyCompiles) {
  auto* const out = reinterpret_cast<void*>(std::uintptr_t{1} << 40);
  auto* const in = reinterpret_cast<void*>(std::uintptr_t{1} << 41);
  for (test::CopyProblem const& problem : {
           permutation(1, {5, 7}, {1, 0}),                         // Direct, small.
           permutation(4, {3000, 1000, 512}, {1, 0, 2}),           // Direct, 64-bit offsets.
           permutation(16, {2048, 2048}, {1, 0}),                  // Aligned.
           permutation(1, {70001, 70003}, {1, 0}),                 // Shifted, 64-bit offsets.
           permutation(2, {77, 1000001}, {1, 0}),                  // Elastic.
           permutation(1, {3001, 2999, 3}, {1, 0, 2}),             // An element of three words.
           permutation(8, {31, 17, 23, 29, 13}, {4, 3, 2, 1, 0}),  // Cuts of several parts.
           every_other_column(),                                   // Loads of single words.
       }) {
    CopyPlan const plan =
        plan_copy(make_copy_nest(problem.out_view(out), problem.in_view(in)), arch::h100()).at(0);
    expect_compiles(std::visit([](auto const& any) { return source_of(any); }, plan));
  }
}

TEST_P(CompiledKernels, BothMirrorsCompile) {
  expect_compiles(kernel_source(portable::MirrorTile{.element_bytes = 2, .side = 96, .threads = 384}));
  expect_compiles(kernel_source(portable::SwapWords{.wide = 16, .narrow = 4}));
}

TEST_P(CompiledKernels, EveryKindOfFormulaCompiles) {
  using test::dense_formula;
  for (test::FormulaProblem const& problem : {
           dense_formula("sqrt(2.0)", {}),  // No input.
           dense_formula("A * k + B.T", {{"A", int16, {70001, 70003}},
                                         {"B", uint8, {70003, 70001}}}),  // Shifted, 64-bit offsets.
           dense_formula("A + A.T < row",
                         {{"A", float64, {1024, 1024}}, {"row", int8, {1024}}}),  // Mirrored, narrow result.
           dense_formula("sum(A, axis=0)", {{"A", bfloat16, {256, 4096}}}),  // Folded through shared memory.
           dense_formula("sum(A, axis=1)", {{"A", int8, {999, 999}}}),       // Ragged, summed in 32 bits.
           dense_formula("max(A - B.T, axis=1)",
                         {{"A", complex128, {999, 99}}, {"B", complex128, {99, 999}}}),  // Staged, shuffled.
       }) {
    expect_compiles(test::FormulaPlanner(problem).launches.at(0).source);
  }
}

TEST_P(CompiledKernels, EveryKindOfProductCompiles) {
  using portable::Type;
  expect_compiles(kernel_source(
      PortableLaunch{{Type::int8, Type::uint16, Type::uint64, Type::int64}, std::nullopt, {}, 1}));
  expect_compiles(kernel_source(PortableLaunch{
      {Type::bfloat16, Type::bfloat16, Type::float32, Type::bfloat16}, {{32, 32, 32, 2, 2, 1, 0}}, {}, 1}));
  expect_compiles(kernel_source(SplitLaunch{{2, 0, 2}, {}, 1}));
  std::string const target = GetParam();
  if (target == "sm_75") return;
  expect_compiles(kernel_source(TensorLaunch{ProductMethod::mma, {{2, 1}, {1, 0}, 4, 4, 1, 1}, {}, 1}));
  if (target != "sm_90") return;
  expect_compiles(kernel_source(TensorLaunch{ProductMethod::wgmma, {{8, 1}, {8, 1}, 8, 8, 1, 2}, {}, 1}),
                  "a");
}

INSTANTIATE_TEST_SUITE_P(Targets, CompiledKernels, testing::Values("sm_75", "sm_80", "sm_90", "sm_100"));

using CompiledLoads = CompiledKernels;

TEST_F(CompiledLoads, PrefetchExceptInReductions) {
  auto const prefetches = [&](char const* text) {
    test::FormulaPlanner const planner(test::dense_formula(text, {{"A", float32, {2048, 2048}}}));
    return ptx_of(planner.launches.at(0).source).find("L2::256B") != std::string::npos;
  };
  EXPECT_TRUE(prefetches("A.T + 1"));
  EXPECT_FALSE(prefetches("sum(A, axis=1)"));
}

}  // namespace
}  // namespace transom::gpu
