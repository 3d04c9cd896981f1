// Every rung on the emulator. tests/gpu/device has the same on a GPU, and tests/cli the predictions.
#include <gtest/gtest.h>

#include "support/rung_check.hpp"

namespace transom::ladders {
namespace {

Venue emulator_venue() { return {std::nullopt, arch::h100()}; }

class EmulatedLadder : public testing::TestWithParam<Task> {};

TEST_P(EmulatedLadder, EveryRungIsRightForAnyShapeAndDType) {
  Task const task = GetParam();
  Venue venue = emulator_venue();
  venue.limits.multiprocessors = 2;  // So that threads that step by the grid take many steps.
  std::mt19937_64 random(static_cast<int>(task));
  for (Rung const& rung : ladder_of(task).rungs) {
    if (!rung.kernel && rung.kind != Rung::Kind::plain_loop) continue;
    for (DType const dtype : test::kernel_dtypes(task)) {
      test::expect_right(rung, task, dtype, test::random_sizes(task, task == Task::matmul ? 40 : 150, random),
                         venue);
    }
    Sizes const large = task == Task::matmul ? Sizes{65, 70, 35}
                        : task >= Task::add  ? Sizes{1, 40'003}
                                             : Sizes{129, 191};
    for (Sizes const& sizes : {Sizes{}, large})
      test::expect_right(rung, task, ladder_of(task).dtype, sizes, venue);
  }
}

INSTANTIATE_TEST_SUITE_P(, EmulatedLadder,
                         testing::Values(Task::transpose, Task::fused, Task::matmul, Task::add, Task::sum),
                         [](auto const& test) { return std::string(ladder_of(test.param).name); });

TEST(FusedRungs, AreRightUnderAnyLaunchWithEnoughThreads) {
  std::mt19937_64 random(7);
  for (Rung const& rung : ladder_of(Task::fused).rungs) {
    if (!rung.kernel) continue;
    for (Sizes const& sizes : {Sizes{2, 2}, {2, 1100}, {1100, 2}, {70, 17}}) {
      test::expect_right(rung, Task::fused, int64, sizes, emulator_venue());
      for (int round = 0; round < 4; ++round)
        test::expect_right(rung, Task::fused, int64, sizes, emulator_venue(),
                           test::random_fused_launch(rung, sizes, random));
    }
  }
}

TEST(FusedRungs, HaveTheCommonLaunches) {
  auto const launch_of = [](char const* name) {
    auto const [grid, block] = plan_launch(*ladder_of(Task::fused).find(name),
                                           {Task::fused, int64, {.sizes = {3000, 5000}}}, arch::h100());
    return std::array{grid.x, grid.y, block.x, block.y};
  };
  using Sides = std::array<std::int64_t, 4>;
  EXPECT_EQ(launch_of("per-row-column"), (Sides{3, 1, 1024, 1}));
  EXPECT_EQ(launch_of("per-column-row"), (Sides{5, 1, 32, 32}));
  EXPECT_EQ(launch_of("per-element"), (Sides{313, 47, 64, 16}));
}

TEST(Rungs, AGridTooTallForYGoesOnElsewhere) {
  Venue venue = emulator_venue();
  venue.limits.max_grid.y = 2;
  for (Task const task : {Task::transpose, Task::fused, Task::matmul}) {
    for (Rung const& rung : ladder_of(task).rungs) {
      if (rung.kernel) test::expect_right(rung, task, int32, {300, 5, task == Task::matmul ? 3 : 1}, venue);
    }
  }
}

}  // namespace
}  // namespace transom::ladders
