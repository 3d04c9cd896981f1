// The planner's promises for matmuls.
#include "gpu/matmul/plan.hpp"

#include <gtest/gtest.h>

#include "gpu/matmul/launches.hpp"
#include "gpu/runtime/blas.hpp"
#include "math/value.hpp"
#include "support/random_copy.hpp"

namespace transom::gpu {
namespace {

constexpr std::int64_t ample = std::int64_t{2} << 30;

/// Its arrays have no memory.
expr::Matmul matmul_of(Type type, std::int64_t m, std::int64_t n, std::int64_t k, Dims const& batch = {}) {
  auto const dense = [&](std::int64_t rows, std::int64_t columns) {
    std::int64_t const size = size_of(type);
    expr::Matrices stack{
        reinterpret_cast<std::byte*>(std::uintptr_t{1} << 40), type, columns * size, size, {}};
    for (std::int64_t stride = rows * columns * size; std::int64_t const extent : batch) {
      stack.batch_strides.push_back(std::exchange(stride, stride * extent));
    }
    return stack;
  };
  return {batch, m, n, k, dense(m, n), dense(m, k), dense(k, n)};
}

TEST(GemmOfAPanel, HasNarrowInputsAndWideSums) {
  expr::Matmul matmul = matmul_of(Type::bfloat16, 9, 7, 100);
  matmul.out = matmul_of(Type::float32, 9, 7, 100).out;
  Gemm const gemm(matmul);
  EXPECT_EQ(gemm.left.type, Type::bfloat16);
  EXPECT_EQ(gemm.result.type, Type::float32);
  EXPECT_EQ(gemm.left.leading_dimension, 7);
  EXPECT_EQ(gemm.right.leading_dimension, 100);
  EXPECT_EQ(gemm.result.leading_dimension, 7);
}

TEST(MatmulPlan, TheMethodFollowsTheShapeAndTheGpu) {
  arch::GpuLimits gpu = arch::h100();
  auto const method = [&](expr::Matmul const& matmul) { return plan_matmul(matmul, gpu, ample).method; };
  expr::Matmul const large = matmul_of(Type::int32, 5000, 6000, 7000);
  EXPECT_EQ(method(large), MatmulMethod::wgmma);
  EXPECT_EQ(method(matmul_of(Type::int32, 100, 100, 100)), MatmulMethod::tiled);
  EXPECT_EQ(method(matmul_of(Type::int32, 50000, 5, 7000)), MatmulMethod::tiled);
  EXPECT_EQ(method(matmul_of(Type::float32, 5000, 6000, 7000)), MatmulMethod::tiled);
  EXPECT_EQ(method(matmul_of(Type::int8, 5000, 1, 7000)), MatmulMethod::sum);
  EXPECT_EQ(method(matmul_of(Type::int64, 3, 3, 3, {100000})), MatmulMethod::direct);
  EXPECT_EQ(plan_matmul(large, gpu, 1000).method, MatmulMethod::tiled);
  gpu.tensor_cores = arch::TensorCores::warp;
  EXPECT_EQ(method(large), MatmulMethod::mma);
  gpu.tensor_cores = arch::TensorCores::none;
  EXPECT_EQ(method(large), MatmulMethod::tiled);
}

TEST(MatmulPlan, AFewLongSumsAreSlicedToFillTheGpu) {
  EXPECT_GE(plan_matmul(matmul_of(Type::int32, 30, 30, 1000000), arch::h100(), ample).k_splits, 100);
}

TEST(MatmulPlan, ResiduesServeOnlyWhereLimbsTakeFarMoreProducts) {
  auto const residues = [](Type type, std::int64_t side, std::int64_t k) {
    return plan_matmul(matmul_of(type, side, side, k), arch::h100(), ample).residues.value_or(ResiduePlan{});
  };
  EXPECT_EQ(residues(Type::int64, 8192, 8192).moduli, 18);
  EXPECT_EQ(residues(Type::uint64, 8192, 12000).moduli, 19);
  EXPECT_GE(residues(Type::int64, 8192, 8192).most_pairs, 16);
  EXPECT_EQ(residues(Type::int32, 8192, 8192).moduli, 0);
  EXPECT_EQ(residues(Type::int64, 512, 512).moduli, 0);
}

class CheckedLaunches final : public MatmulLauncher {
 public:
  std::int64_t scratch_bytes = 0;

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override {
    scratch_bytes += static_cast<std::int64_t>(bytes);
    return reinterpret_cast<std::byte*>(std::uintptr_t{1} << 46);
  }
  void clear(std::byte* /*data*/, std::size_t /*bytes*/) override {}
  void reduce(expr::Reduction const& /*step*/) override {}
  void launch(PortableLaunch const& work) override { check(work.blocks); }
  void launch(SplitLaunch const& work) override { check(work.arguments.groups); }
  void launch(JoinLaunch const& work) override { check(work.arguments.patches); }
  void launch(TensorLaunch const& work) override { check(work.arguments.items); }

 private:
  static void check(unsigned blocks) {
    EXPECT_TRUE(blocks > 0 && blocks < math::FastDivmod::limit) << blocks;
  }
};

TEST(MatmulPlan, AnySizeStaysWithinItsScratchAndItsGrid) {
  test::Random random(1);
  for (int round = 0; round < 400; ++round) {
    auto const extent = [&](int bits) {
      return test::between(random, 1, std::int64_t{1} << test::between(random, 1, bits));
    };
    Dims batch;
    while (batch.size() < 5 && test::one_in(random, 2)) batch.push_back(extent(2) + 1);
    expr::Matmul const matmul =
        matmul_of(std::array{Type::int8, Type::int32, Type::uint64, Type::complex128}[round % 4], extent(17),
                  extent(17), extent(17), batch);
    std::int64_t const limit = std::int64_t{1} << test::between(random, 26, 32);
    CheckedLaunches launches;
    launch_matmul(matmul, plan_matmul(matmul, arch::h100(), limit), arch::h100(), launches);
    ASSERT_LE(launches.scratch_bytes, limit);
  }
}

TEST(MatmulPlan, AModulusFitsInTheLeastScratch) {
  for (std::int64_t const k : {2, 257, 70000}) {
    expr::Matmul matmul = matmul_of(Type::uint64, 1000, 513, k, {3});
    matmul.modulo = {~0ULL, 0x1p126};
    CheckedLaunches launches;
    launch_matmul(matmul, plan_matmul(matmul, arch::h100(), least_residue_scratch), arch::h100(), launches);
    EXPECT_LE(launches.scratch_bytes, least_residue_scratch);
  }
}

}  // namespace
}  // namespace transom::gpu
