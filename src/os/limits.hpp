// How much of the machine this process may use. A container sees every processor of its host but is given the
// time of only a few, and threads beyond that quota do nothing but get the whole group throttled.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace transom::os {

/// Where the limits of a control group can be read.
struct CgroupFolder {
  std::string path;
  bool is_version_2;
};

/// Those of its own group and of each ancestor, in both versions, for a controller such as "cpu". `root` is
/// put in front of every path, so that a test can supply the files.
std::vector<CgroupFolder> cgroup_folders(std::string_view controller, std::string const& root);

/// The processors that the calling thread's affinity mask and the cgroup quota allow; at least 1.
int usable_processors();

/// Where a process may run. It is plain bytes, to be compared with those of other processes.
struct Placement {
  std::array<char, 72> host;
  std::array<std::uint64_t, 16> processors;  ///< A bit for each, modulo their number.

  static Placement own();
};

/// This process's share of the processors, if those of `all`, which has its own, are to take no more than
/// there are.
int fair_share_of_processors(Placement const& own, std::span<Placement const> all);

/// The tightest CPU quota on this process's cgroup and its ancestors, in processors, rounded up. Both
/// versions of cgroups are read. `root` is put in front of every path, so that a test can supply the files.
std::optional<int> cgroup_processor_quota(std::string const& root = "");

/// The size in bytes of the largest cache, or a typical one where the system does not say.
std::int64_t last_level_cache_bytes(std::string const& root = "");

/// How much more this process may map under `ulimit -v` and `ulimit -d`, if either is set.
std::optional<std::int64_t> address_space_left();

/// What the machine can give without swapping, or the tightest limit of a cgroup if that is less. `root` is
/// put in front of every path, so that a test can supply the files.
std::int64_t available_memory_bytes(std::string const& root = "");

}  // namespace transom::os
