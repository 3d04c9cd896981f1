#include "cpu/copy/copy.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "support.hpp"

namespace transom::test {
namespace {

void copy_as_usual(View const& out, ConstView const& in) { cpu::copy(make_copy_nest(out, in)); }

CopyFunction copy_with(cpu::Tuning const& tuning) {
  return [tuning](View const& out, ConstView const& in) { cpu::copy(make_copy_nest(out, in), tuning); };
}

/// Whatever its size, the problem goes down the paths for arrays that fit in cache and for those that do not.
testing::AssertionResult copies_on_every_path(CopyProblem const& problem) {
  cpu::Tuning unstaged = miniature;
  unstaged.staged = false;
  for (CopyFunction const& copy : {CopyFunction(copy_as_usual), copy_with(miniature), copy_with(unstaged)}) {
    if (auto result = copies_correctly(problem, copy); !result) return result;
  }
  return testing::AssertionSuccess();
}

Dims reversed_axes(std::size_t rank) {
  Dims axes;
  while (axes.size() < rank) axes.push_back(static_cast<std::int64_t>(rank - 1 - axes.size()));
  return axes;
}

void shift(Placement& placement, std::int64_t bytes) {
  placement.first += bytes;
  placement.bytes += bytes;
}

void reverse_input(CopyProblem& problem, std::size_t axis) {
  problem.in.first += (problem.shape[axis] - 1) * problem.in.strides[axis];
  problem.in.strides[axis] *= -1;
}

TEST_P(CpuKernels, RunOnTheChosenInstructionSet) {
  EXPECT_EQ(cpu::instruction_set(), hwy::TargetName(GetParam()));
}

TEST_P(CpuKernels, CopyRandomLayouts) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    ASSERT_TRUE(
        copies_correctly(random_copy(random, std::int64_t{1} << between(random, 4, 16)), copy_as_usual));
  }
}

TEST_P(CpuKernels, CopyRandomLayoutsUnderRandomTunings) {
  Random random(2);
  for (int round = 0; round < 1000; ++round) {
    CopyProblem const problem = random_copy(random, std::int64_t{1} << between(random, 8, 16));
    ASSERT_TRUE(copies_correctly(problem, copy_with(random_tuning(random)))) << "in round " << round;
  }
}

TEST_P(CpuKernels, TransposeElementsOfEverySize) {
  for (std::int64_t size = 1; size <= 300; size += size < 70 ? 1 : 29) {
    ASSERT_TRUE(copies_on_every_path(permutation(size, {19, 21}, {1, 0})));
  }
  EXPECT_TRUE(copies_on_every_path(permutation(10007, {3, 5}, {1, 0})));
}

TEST_P(CpuKernels, StreamLongRunsAtAnyAlignment) {
  Random random(3);
  for (std::int64_t const size : {512, 513, 575, 1000, 4096, 4097, 8191, 12'301}) {
    for (Dims const& axes : {Dims{1, 0, 2}, Dims{2, 1, 0}}) {
      CopyProblem problem = permutation(size, {3, 4, 2}, axes);
      shift(problem.out, between(random, 0, 63));
      if (one_in(random, 2)) reverse_input(problem, 0);
      ASSERT_TRUE(copies_correctly(problem, copy_with(miniature))) << size;
    }
  }
}

TEST_P(CpuKernels, TransposeShortAxesOnEitherSide) {
  for (std::int64_t const size : {1, 2, 3, 4, 8}) {
    for (std::int64_t side = 2; side <= 17; ++side) {
      ASSERT_TRUE(copies_on_every_path(permutation(size, {203, side}, {1, 0})));
      ASSERT_TRUE(copies_on_every_path(permutation(size, {side, 203}, {1, 0})));
      ASSERT_TRUE(copies_on_every_path(permutation(size, {11, side, side}, {0, 2, 1})));
    }
  }
}

TEST_P(CpuKernels, BroadcastSourcesShorterThanAVector) {
  for (std::int64_t size = 1; size <= 16; ++size) {
    Placement const out = {{700 * size, size}, 0, 3 * 700 * size};
    ASSERT_TRUE(copies_on_every_path({size, {3, 700}, out, {{0, 0}, 0, size}}));
    ASSERT_TRUE(copies_on_every_path({size, {3, 700}, out, {{size, 0}, 0, 3 * size}}));
    ASSERT_TRUE(
        copies_on_every_path({size, {700, 3}, {{3 * size, size}, 0, out.bytes}, {{0, size}, 0, 3 * size}}));
  }
}

TEST_P(CpuKernels, ReadOverlappingWindows) {
  for (std::int64_t const size : {1, 4}) {
    EXPECT_TRUE(copies_on_every_path(
        {size, {90, 70}, {{70 * size, size}, 0, 6300 * size}, {{size, size}, 0, 159 * size}}));
    EXPECT_TRUE(
        copies_on_every_path({size, {90, 70}, {{70 * size, size}, 0, 6300 * size}, {{1, 2}, 0, 227 + size}}));
  }
}

TEST_P(CpuKernels, StartRowsAnywhereInACacheLine) {
  for (std::int64_t offset = 0; offset < 64; ++offset) {
    CopyProblem problem = permutation(1, {320, 24}, {1, 0});
    shift(problem.out, offset);
    ASSERT_TRUE(copies_correctly(problem, copy_with(miniature)));
  }
}

TEST_P(CpuKernels, TakeMisalignedBuffers) {
  for (std::int64_t const size : {1, 2, 4, 8, 16}) {
    for (std::int64_t const offset : {size, std::int64_t{82}}) {
      CopyProblem problem = permutation(size, {80, 48}, {1, 0});
      shift(problem.in, offset);
      shift(problem.out, offset);
      EXPECT_TRUE(copies_on_every_path(problem));
    }
  }
}

TEST_P(CpuKernels, TakeNegativeStrides) {
  for (std::int64_t const size : {1, 2, 3, 4, 8, 16}) {
    for (Dims const& axes : {Dims{0, 1}, Dims{1, 0}}) {
      CopyProblem problem = permutation(size, {67, 75}, axes);
      for (std::size_t const axis : {0, 1, 0}) {
        reverse_input(problem, axis);
        EXPECT_TRUE(copies_on_every_path(problem));
      }
    }
  }
}

TEST_P(CpuKernels, StreamAnyLengthBetweenAnyAddresses) {
  Random random(3);
  for (int round = 0; round < 300; ++round) {
    std::int64_t const length = between(random, 1, round % 2 == 0 ? 200 : 9000);
    CopyProblem problem = permutation(length, {}, {});
    shift(problem.in, between(random, 0, 63));
    shift(problem.out, between(random, 0, 63));
    ASSERT_TRUE(copies_correctly(problem, [&](View const& out, ConstView const& in) {
      cpu::stream_copy(out.data(), in.data(), length);
    }));
  }
}

TEST(CpuCopy, TakesDegenerateAxes) {
  EXPECT_TRUE(copies_on_every_path(permutation(1, {800, 600, 1}, {2, 1, 0})));
  EXPECT_TRUE(copies_on_every_path(permutation(4, {1, 1, 1, 1}, {3, 1, 0, 2})));
  EXPECT_TRUE(copies_on_every_path(permutation(8, {}, {})));
}

TEST(CpuCopy, TakesVeryLongAxes) {
  EXPECT_TRUE(copies_correctly(permutation(4, {1048561, 4}, {1, 0}), copy_as_usual));
  EXPECT_TRUE(copies_correctly(permutation(4, {2097121, 1}, {1, 0}), copy_as_usual));
  EXPECT_TRUE(copies_correctly(permutation(1, {65536, 3, 5}, {0, 2, 1}), copy_as_usual));
}

TEST(CpuCopy, TakesHighRanks) {
  for (std::int64_t const size : {1, 8}) {
    EXPECT_TRUE(copies_on_every_path(permutation(size, std::vector(17, 2), reversed_axes(17))));
    EXPECT_TRUE(copies_on_every_path(permutation(size, std::vector(11, 3), reversed_axes(11))));
  }
}

}  // namespace
}  // namespace transom::test
