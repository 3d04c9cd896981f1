#include "os/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "os/cgroups.hpp"

namespace transom::os {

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
