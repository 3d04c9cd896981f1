#include "os/limits.hpp"
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

namespace transom::os {
namespace {

struct Hierarchy {
  std::string controller;
  bool is_version_2;

  [[nodiscard]] bool is_among(std::string const& controllers) const {
    return ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
  }
};

struct CgroupMount {
  std::string cgroup;  ///< The cgroup at the top of the mount; in a container, often not "/".
  std::string folder;
};

/// Lines of /proc/self/cgroup read "id:controllers:path", and version 2 lists no controllers.
std::optional<std::string> own_cgroup(std::string const& root, Hierarchy const& hierarchy) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (hierarchy.is_version_2 ? controllers.empty() : hierarchy.is_among(controllers)) return path;
  }
  return std::nullopt;
}

/// Lines of /proc/self/mountinfo read "id parent device top folder options... - type source options".
std::optional<CgroupMount> parse_mount(std::string const& line, Hierarchy const& hierarchy) {
  std::istringstream fields(line);
  CgroupMount mount;
  std::string skipped;
  fields >> skipped >> skipped >> skipped >> mount.cgroup >> mount.folder;
  while (fields && skipped != "-") fields >> skipped;
  std::string type;
  std::string options;
  fields >> type >> skipped >> options;
  if (hierarchy.is_version_2 ? type != "cgroup2" : type != "cgroup" || !hierarchy.is_among(options))
    return {};
  if (mount.cgroup == "/") mount.cgroup.clear();
  return mount;
}

}  // namespace

std::vector<CgroupFolder> cgroup_folders(std::string_view controller, std::string const& root) {
  std::vector<CgroupFolder> folders;
  for (bool const is_version_2 : {false, true}) {
    Hierarchy const hierarchy{std::string(controller), is_version_2};
    std::optional<std::string> const cgroup = own_cgroup(root, hierarchy);
    if (!cgroup) continue;
    std::ifstream mounts(root + "/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
      std::optional<CgroupMount> const mount = parse_mount(line, hierarchy);
      if (!mount || !(*cgroup + "/").starts_with(mount->cgroup + "/")) continue;
      for (std::string below = cgroup->substr(mount->cgroup.size());; below.erase(below.rfind('/'))) {
        folders.push_back({(root + mount->folder).append(below), is_version_2});
        if (!below.starts_with('/')) break;
      }
    }
  }
  return folders;
}

namespace {

int affinity_count() {
  std::array<cpu_set_t, 8> mask{};  // One set holds 1,024 processors, and Linux allows 8,192.
  if (sched_getaffinity(0, sizeof mask, mask.data()) == 0) return CPU_COUNT_S(sizeof mask, mask.data());
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

/// Having no quota is written "max" in version 2 and -1 in version 1.
std::optional<int> quota_in(CgroupFolder const& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (folder.is_version_2) {
    std::ifstream(folder.path + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder.path + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder.path + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<int> cgroup_processor_quota(std::string const& root) {
  std::optional<int> tightest;
  for (CgroupFolder const& folder : cgroup_folders("cpu", root)) {
    if (auto const quota = quota_in(folder)) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

int usable_processors() {
  int const allowed = std::max(1, affinity_count());
  return std::min(allowed, cgroup_processor_quota().value_or(allowed));
}

Placement Placement::own() {
  Placement placement{};
  ::gethostname(placement.host.data(), placement.host.size() - 1);
  std::array<cpu_set_t, 8> mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  for (std::size_t processor = 0; processor < 8 * sizeof mask; ++processor) {
    if (CPU_ISSET_S(processor, sizeof mask, mask.data()))
      placement.processors[processor / 64 % placement.processors.size()] |= std::uint64_t{1}
                                                                            << processor % 64;
  }
  return placement;
}

int fair_share_of_processors(Placement const& own, std::span<Placement const> all) {
  int on_host = 0;
  int rivals = 0;
  int allowed = 0;
  for (std::uint64_t const word : own.processors) allowed += std::popcount(word);
  for (Placement const& other : all) {
    if (other.host != own.host) continue;
    ++on_host;
    rivals +=
        std::ranges::equal(own.processors, other.processors, [](auto a, auto b) { return (a & b) == 0; }) ? 0
                                                                                                          : 1;
  }
  std::optional<int> const quota = cgroup_processor_quota();
  return std::max(1,
                  std::min(allowed / std::max(rivals, 1), quota ? *quota / std::max(on_host, 1) : allowed));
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

std::optional<std::int64_t> address_space_left() {
  std::int64_t all_pages = 0;
  std::int64_t data_pages = 0;
  std::int64_t other = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> other >> other >> other >> other >> data_pages;
  std::optional<std::int64_t> least;
  for (auto const& [resource, pages] :
       {std::pair(RLIMIT_AS, all_pages), std::pair(RLIMIT_DATA, data_pages)}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX) continue;
    std::int64_t const left = static_cast<std::int64_t>(limit.rlim_cur) - pages * ::sysconf(_SC_PAGESIZE);
    least = std::clamp<std::int64_t>(left, 0, least.value_or(INT64_MAX));
  }
  return least;
}

std::int64_t available_memory_bytes(std::string const& root) {
  std::int64_t available = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  std::ifstream figures(root + "/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::int64_t kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes)
      available = kibibytes << 10;
  }
  for (CgroupFolder const& folder : cgroup_folders("memory", root)) {
    for (char const* const name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      // Having no limit is written "max" in version 2, and as a huge number in version 1.
      if (std::int64_t limit = 0; std::ifstream(folder.path + name) >> limit)
        available = std::min(available, limit);
    }
  }
  return available;
}

}  // namespace transom::os
