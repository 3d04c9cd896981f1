#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "os/limits.hpp"

namespace transom::os {
namespace {

/// A folder that stands in for the root of the file system.
class CpuLimits : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(std::string const& path, std::string const& text) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << '\n';
  }

  void mount_version_2(std::string const& cgroup) const {
    write("/proc/self/cgroup", "0::" + cgroup);
    write("/proc/self/mountinfo",
          "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate");
  }

  std::string root = testing::TempDir() + "transom-limits-XXXXXX";
};

TEST_F(CpuLimits, MemoryIsTheLeastOfTheMachinesAndTheCgroups) {
  mount_version_2("/a/b");
  write("/proc/meminfo", "MemTotal: 9000 kB\nMemFree: 1 kB\nMemAvailable: 4000 kB");
  write("/sys/fs/cgroup/a/b/memory.max", "max");
  EXPECT_EQ(available_memory_bytes(root), 4'096'000);
  write("/sys/fs/cgroup/a/memory.max", "3000000");
  EXPECT_EQ(available_memory_bytes(root), 3'000'000);
  write("/proc/self/cgroup", "4:memory:/");
  write("/proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000");
  EXPECT_EQ(available_memory_bytes(root), 2'000'000);
}

TEST_F(CpuLimits, RoundAQuotaUp) {
  mount_version_2("/");
  write("/sys/fs/cgroup/cpu.max", "250000 100000");
  EXPECT_EQ(cgroup_processor_quota(root), 3);
  write("/sys/fs/cgroup/cpu.max", "1000 100000");
  EXPECT_EQ(cgroup_processor_quota(root), 1);
}

TEST_F(CpuLimits, TakeTheTightestQuotaOfAnyAncestor) {
  mount_version_2("/pods/pod:1/main");
  write("/sys/fs/cgroup/pods/cpu.max", "800000 100000");
  write("/sys/fs/cgroup/pods/pod:1/cpu.max", "200000 100000");
  write("/sys/fs/cgroup/pods/pod:1/main/cpu.max", "max 100000");
  write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  EXPECT_EQ(cgroup_processor_quota(root), 2);
}

TEST_F(CpuLimits, ReadVersion1InAContainerThatSeesOnlyItsOwnGroup) {
  write("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/");
  write("/proc/self/mountinfo",
        "40 30 0:33 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "41 30 0:34 /docker/ab /elsewhere ro - cgroup cgroup rw,cpu,cpuacct\n"
        "42 30 0:34 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(cgroup_processor_quota(root), 4);
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cgroup_processor_quota(root), std::nullopt);
}

TEST_F(CpuLimits, FindNoQuotaInMissingOrMalformedFiles) {
  EXPECT_EQ(cgroup_processor_quota(root), std::nullopt);
  mount_version_2("/group");
  for (char const* const text : {"", "max 100000", "100000", "100000 0", "a b"}) {
    write("/sys/fs/cgroup/group/cpu.max", text);
    EXPECT_EQ(cgroup_processor_quota(root), std::nullopt) << text;
  }
  write("/proc/self/mountinfo", "30 22\n\n- - -");
  EXPECT_EQ(cgroup_processor_quota(root), std::nullopt);
}

TEST_F(CpuLimits, FindTheLargestCacheOrAssumeOne) {
  EXPECT_GT(last_level_cache_bytes(root), 0);
  write("/sys/devices/system/cpu/cpu0/cache/index0/size", "48K");
  write("/sys/devices/system/cpu/cpu0/cache/index1/size", "107520K");
  EXPECT_EQ(last_level_cache_bytes(root), 105 << 20);
}

}  // namespace
}  // namespace transom::os
