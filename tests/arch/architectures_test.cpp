#include "arch/architectures.hpp"

#include <gtest/gtest.h>

#include "transom/error.hpp"

namespace transom::hardware {
namespace {

TEST(Architectures, HaveSeveralSpellings) {
  for (char const* const name : {"sm_90", "sm_90a", "9.0", "SM_90"})
    EXPECT_EQ(architecture(name).name, "sm_90");
  EXPECT_EQ(architecture("12.1").name, "sm_121");
  EXPECT_EQ(architecture("gfx90a:xnack-").name, "gfx90a");
  EXPECT_EQ(architecture("gfx12").name, "gfx1200");
  for (char const* const name : {"", "a", ".0", "sm_", "sm_40", "sm_130", "gfx", "gfx803", "9.0.0"}) {
    EXPECT_THROW(architecture(name), Error) << name;
  }
}

TEST(Architectures, EachCanBeFilledByLightBlocks) {
  for (Architecture const& gpu : arch::known_architectures()) {
    EXPECT_EQ(architecture(gpu.name).version, gpu.version);
    EXPECT_EQ(occupancy(gpu, {.threads = 256, .registers = 8, .shared_bytes = 1024}).occupancy, 1)
        << gpu.name;
  }
}

TEST(Architectures, AGpuNewerThanTheTableIsLikeTheNewestInIt) {
  arch::GpuLimits const gpu = arch::limits_of(arch::nearest_cuda_architecture(150));
  EXPECT_EQ(gpu.target, "sm_150");
  EXPECT_EQ(gpu.tensor_cores, arch::TensorCores::warp);
  EXPECT_TRUE(occupancy(gpu, {.threads = 1024, .registers = 64}).launchable);
}

TEST(Architectures, OnlyHopperHasWarpgroups) {
  EXPECT_EQ(arch::h100().multiprocessors, 132);
  EXPECT_EQ(arch::h100().tensor_cores, arch::TensorCores::warpgroup);
  EXPECT_EQ(arch::limits_of(architecture("sm_75")).tensor_cores, arch::TensorCores::none);
  EXPECT_EQ(arch::limits_of(architecture("gfx942")).tensor_cores, arch::TensorCores::none);
}

}  // namespace
}  // namespace transom::hardware
