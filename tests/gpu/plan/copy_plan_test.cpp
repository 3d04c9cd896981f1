// The planner's promises. It never touches memory, so these arrays can have any size.
#include "gpu/copy/plan.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "gpu/planner.hpp"
#include "gpu/tile/staging.hpp"
#include "support/random_copy.hpp"

namespace transom::gpu {
namespace {

using kernels::Access;
using kernels::output;
using test::between;
using test::CopyProblem;
using test::permutation;

std::vector<CopyPlan> plans_for(CopyProblem const& problem, arch::GpuLimits const& gpu = arch::h100()) {
  auto const address = [](int number) { return reinterpret_cast<void*>(std::uintptr_t{1} << (40 + number)); };
  return plan_copy(make_copy_nest(problem.out_view(address(0)), problem.in_view(address(1))), gpu);
}

kernels::Tile tile_for(CopyProblem const& problem) {
  return std::get<TilePlan>(plans_for(problem).at(0)).tile;
}

std::string identity(TilePlan const& plan) {
  return {reinterpret_cast<char const*>(&plan.tile), sizeof plan.tile};
}
std::string identity(DirectPlan const& plan) { return kernel_source(plan.direct); }

TEST(CopyPlan, EveryLayoutGetsALaunchThatFitsTheGpu) {
  arch::GpuLimits small = arch::h100();
  small.multiprocessors = 16;
  small.max_threads_per_multiprocessor = 1024;
  small.shared_bytes_per_multiprocessor = 64 << 10;
  test::Random random(1);
  for (int round = 0; round < 1500; ++round) {
    CopyProblem const problem = test::random_copy(random, std::int64_t{1} << between(random, 16, 36));
    SCOPED_TRACE(to_string(problem));
    arch::GpuLimits const gpu = round % 2 == 0 ? arch::h100() : small;
    for (CopyPlan const& plan : plans_for(problem, gpu)) {
      std::visit([&](auto const& any) { ASSERT_TRUE(any.blocks > 0 && any.blocks < 1U << 31); }, plan);
      if (auto const* const tiled = std::get_if<TilePlan>(&plan); tiled != nullptr && round % 8 == 0) {
        kernels::Tile const tile = with_staging(tiled->tile);
        ASSERT_GT(tile.shared_bytes, 0);
        ASSERT_LE(tile.shared_bytes, gpu.shared_bytes_per_block);
      }
    }
  }
}

TEST(CopyPlan, MatricesOfOneDtypeShareAtMostSixteenKernels) {
  for (int const element_size : {1, 2, 3, 4, 6, 8, 12, 16, 24, 31, 32}) {
    test::Random random(element_size);
    auto const side = [&] {
      auto const length =
          static_cast<std::int64_t>(65 * std::exp2(static_cast<double>(between(random, 0, 2000)) / 100));
      return between(random, 0, 3) == 0 ? math::round_up<std::int64_t>(length, 32) : length;
    };
    std::set<std::string> kernels;
    for (int round = 0; round < 3000; ++round) {
      CopyProblem const problem = permutation(element_size, {side(), side()}, {1, 0});
      bool const odd_short_rows = element_size > 1 && element_size % 2 == 1 && problem.shape[1] <= 256;
      if (odd_short_rows || problem.in.bytes > std::int64_t{1} << 37) continue;
      for (CopyPlan const& plan : plans_for(problem)) {
        kernels.insert(std::visit([](auto const& any) { return identity(any); }, plan));
      }
    }
    EXPECT_LE(kernels.size(), 16U) << element_size << "-byte elements";
  }
}

TEST(CopyPlan, SmallProblemsShareOneKernel) {
  auto const kernel = [](CopyProblem const& problem) {
    return identity(std::get<DirectPlan>(plans_for(problem).at(0)));
  };
  EXPECT_EQ(kernel(permutation(4, {3, 5}, {1, 0})), kernel(permutation(4, {7, 9, 11, 13}, {3, 0, 2, 1})));
}

TEST(CopyPlan, NarrowElementsOddSizesAndShortAxesMoveInChunks) {
  for (CopyProblem const& problem :
       {permutation(1, {5003, 7001}, {1, 0}), permutation(2, {4096, 6000}, {1, 0}),
        permutation(1, {9, 601, 807, 3}, {0, 3, 1, 2}), permutation(1, {9, 3, 601, 807}, {0, 2, 3, 1}),
        permutation(1, {3001, 2999, 3}, {1, 0, 2}), permutation(2, {3000001, 5}, {1, 0})}) {
    kernels::Tile const tile = tile_for(problem);
    EXPECT_EQ(tile.walks[output].access_bytes, 16) << to_string(problem);
    EXPECT_EQ(tile.walks[1].access_bytes, 16) << to_string(problem);
  }
}

TEST(CopyPlan, OnlyOddRowsGetAHalo) {
  kernels::Tile const odd = tile_for(permutation(4, {5001, 4096}, {1, 0}));
  EXPECT_EQ(odd.window, 32);
  EXPECT_EQ(odd.walks[output].halo_bytes, 28);
  EXPECT_EQ(odd.walks[1].access, Access::aligned);
  EXPECT_EQ(tile_for(permutation(4, {4096, 5001}, {1, 0})).window, 0);
}

TEST(CopyPlan, AReversedInputStillMovesInChunks) {
  CopyProblem problem = permutation(1, {4096, 4096}, {1, 0});
  problem.in.strides[0] = -1;
  problem.in.first = 4095;
  EXPECT_EQ(tile_for(problem).walks[1].access, Access::aligned);
}

TEST(CopyPlan, OffsetsWidenOnlyPastFourGibibytes) {
  EXPECT_EQ(tile_for(permutation(1, {65000, 65000}, {1, 0})).index_bits, 32);
  EXPECT_EQ(tile_for(permutation(1, {65536, 65537}, {1, 0})).index_bits, 64);
}

TEST(CopyPlan, ALongDirectCopyIsCutIntoLaunchesThatCoverIt) {
  std::uint64_t words = 0;
  for (CopyPlan const& plan : plans_for(permutation(16, {8191, 4099, 128}, {1, 0, 2}))) {
    words += std::get<DirectPlan>(plan).arguments.words;
  }
  EXPECT_EQ(words, std::uint64_t{8191} * 4099 * 128);
}

TEST(FastDivmod, EqualsDivision) {
  test::Random random(2);
  for (int round = 0; round < 100000; ++round) {
    auto const divisor =
        static_cast<unsigned>(between(random, 1, (std::int64_t{1} << between(random, 1, 31)) - 1));
    unsigned const most = math::FastDivmod::limit - 1;
    for (unsigned const value : {0U, most, most / divisor * divisor, most / divisor * divisor - 1,
                                 static_cast<unsigned>(random()) & most}) {
      ASSERT_EQ(math::FastDivmod::by(divisor).quotient(value), value / divisor) << value << " / " << divisor;
    }
  }
}

TEST(Staging, AnAlignedByteTransposeHasNoBankConflicts) {
  BankCycles const cycles = bank_cycles(with_staging(tile_for(permutation(1, {8192, 8192}, {1, 0}))), 1, 32);
  EXPECT_EQ(cycles.gathering, 16);
  EXPECT_LE(cycles.staging, 8);
}

TEST(Staging, ShiftedBytesAreGatheredWithoutConflictsAtAnyAlignment) {
  EXPECT_EQ(bank_cycles(with_staging(tile_for(permutation(1, {20001, 20003}, {1, 0}))), 1, 200).gathering,
            16);
}

}  // namespace
}  // namespace transom::gpu
