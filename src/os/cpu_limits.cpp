#include "os/cpu_limits.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <sstream>

namespace transom::os {
namespace {

enum class CgroupVersion : std::uint8_t { v1, v2 };

struct CgroupMount {
  std::string cgroup;  ///< The cgroup at the top of the mount; in a container, often not "/".
  std::string folder;
};

int affinity_count() {
  std::array<cpu_set_t, 8> mask{};  // One set holds 1,024 processors, and Linux allows 8,192.
  if (sched_getaffinity(0, sizeof mask, mask.data()) == 0) return CPU_COUNT_S(sizeof mask, mask.data());
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

bool lists_cpu(std::string const& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// Lines of /proc/self/cgroup read "id:controllers:path", and version 2 lists no controllers.
std::optional<std::string> own_cgroup(std::string const& root, CgroupVersion version) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (version == CgroupVersion::v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

/// Lines of /proc/self/mountinfo read "id parent device top folder options... - type source options".
std::optional<CgroupMount> parse_mount(std::string const& line, CgroupVersion version) {
  std::istringstream fields(line);
  CgroupMount mount;
  std::string skipped;
  fields >> skipped >> skipped >> skipped >> mount.cgroup >> mount.folder;
  while (fields && skipped != "-") fields >> skipped;
  std::string type;
  std::string options;
  fields >> type >> skipped >> options;
  if (version == CgroupVersion::v2 ? type != "cgroup2" : type != "cgroup" || !lists_cpu(options)) return {};
  if (mount.cgroup == "/") mount.cgroup.clear();
  return mount;
}

/// Having no quota is written "max" in version 2 and -1 in version 1.
std::optional<int> quota_in(std::string const& folder, CgroupVersion version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == CgroupVersion::v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, std::numeric_limits<int>::max()));
}

std::optional<int> tighter(std::optional<int> a, std::optional<int> b) {
  return a && (!b || *a < *b) ? a : b;
}

std::optional<int> hierarchy_quota(std::string const& root, CgroupVersion version) {
  std::optional<std::string> const cgroup = own_cgroup(root, version);
  if (!cgroup) return std::nullopt;
  std::optional<int> quota;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::optional<CgroupMount> const mount = parse_mount(line, version);
    if (!mount || !(*cgroup + "/").starts_with(mount->cgroup + "/")) continue;
    std::string below = cgroup->substr(mount->cgroup.size());
    for (;; below.erase(below.rfind('/'))) {
      quota = tighter(quota, quota_in((root + mount->folder).append(below), version));
      if (!below.starts_with('/')) break;
    }
  }
  return quota;
}

}  // namespace

std::optional<int> cgroup_processor_quota(std::string const& root) {
  return tighter(hierarchy_quota(root, CgroupVersion::v1), hierarchy_quota(root, CgroupVersion::v2));
}

int usable_processors() {
  int const allowed = std::max(1, affinity_count());
  return std::min(allowed, cgroup_processor_quota().value_or(allowed));
}

// sysconf would give the sum over all the dies of an AMD processor, and nothing on Arm.
std::int64_t last_level_cache_bytes(std::string const& root) {
  constexpr std::int64_t typical = std::int64_t{8} << 20;
  std::int64_t largest = 0;
  for (int index = 0;; ++index) {
    std::ifstream file(root + "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index) + "/size");
    std::int32_t kibibytes = 0;
    if (!(file >> kibibytes)) break;
    largest = std::max(largest, std::int64_t{kibibytes} << 10);
  }
  return largest > 0 ? largest : typical;
}

}  // namespace transom::os
