// Holds the ladders' rungs against the reference, on the emulator or on a GPU.
#pragma once

#include <random>
#include <vector>

#include "learn/ladders/run.hpp"

namespace transom::test {

/// On random operands, which in host memory end at unmapped pages.
void expect_right(ladders::Rung const& rung, ladders::Task task, DType dtype, ladders::Sizes sizes,
                  ladders::Venue const& venue, ladders::LaunchRequest const& launch = {});

/// One for each kernel that the task's rungs have.
std::vector<DType> kernel_dtypes(ladders::Task task);

/// With sides from 1 to `longest`, and as many short ones as long.
ladders::Sizes random_sizes(ladders::Task task, std::int64_t longest, std::mt19937_64& random);

/// Any block of a fused rung's rank, and any grid of its rank with enough threads, or up to twice as many.
ladders::LaunchRequest random_fused_launch(ladders::Rung const& rung, ladders::Sizes sizes,
                                           std::mt19937_64& random);

}  // namespace transom::test
