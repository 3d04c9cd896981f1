// For tests of plans, which differ with the width of a warp and the size of shared memory.
#pragma once

#include <gtest/gtest.h>

#include <numeric>
#include <string>

#include "arch/architectures.hpp"
#include "support/random_copy.hpp"

namespace transom::test {

/// Each has a seed of its own, which `--gtest_random_seed` changes.
class OnEachArchitecture : public testing::TestWithParam<std::string> {
 protected:
  arch::GpuLimits const gpu = arch::limits_of(hardware::architecture(GetParam()));
  Random random{std::accumulate(GetParam().begin(), GetParam().end(), 1000ULL * GTEST_FLAG_GET(random_seed))};
};

inline auto each_architecture() { return testing::Values("sm_90", "gfx90a", "gfx942", "gfx1100"); }

}  // namespace transom::test
