#include "memory_arguments.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "io/byte_size.hpp"
#include "os/limits.hpp"
#include "os/random_file.hpp"
#include "shared_options.hpp"
#include "transom/threads.hpp"

namespace transom::cli {
namespace {

/// What is free. Under a limit on addresses, each thread's stack and heap would take tens of MiB that it
/// never touches, so there are then few threads and one heap.
std::int64_t claim_free_memory() {
  auto const addresses = os::address_space_left();
  if (!addresses) return os::available_memory_bytes();
#ifdef M_ARENA_MAX
  ::mallopt(M_ARENA_MAX, 1);
#endif
  set_num_threads(static_cast<int>(std::clamp<std::int64_t>(*addresses >> 26, 1, num_threads())));
  return std::min(os::available_memory_bytes(), *addresses / 2);
}

std::int64_t memory_for(std::optional<std::string> const& text) {
  constexpr std::size_t least = 1 << 10;
  constexpr std::size_t most = std::size_t{1} << 56;
  std::int64_t const free = claim_free_memory();
  if (!text) return std::max<std::int64_t>(free / 2, 1 << 20);
  if (auto const bytes = io::parse_byte_size(*text); bytes >= least)
    return static_cast<std::int64_t>(std::min(*bytes, most));
  throw UsageError(fmt::format("--memory: '{}' is not a size of at least 1K, such as 256M or 8G", *text));
}

/// Left to itself, glibc keeps freed blocks of up to 32 MiB each, and those would count against the limit.
void give_freed_memory_back() {
#ifdef M_MMAP_THRESHOLD
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 2 << 20);
#endif
}

/// /tmp is often held in memory.
std::filesystem::path usual_temporary_folder() {
  if (char const* const chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

disk::Budget room_for(MemoryArguments const& arguments, std::optional<std::filesystem::path> const& beside) {
  disk::Budget room{memory_for(arguments.memory), beside.value_or(usual_temporary_folder())};
  if (arguments.memory || os::address_space_left()) give_freed_memory_back();
  if (arguments.temporary_folder)
    os::RandomFile::temporary(room.temporary_folder = *arguments.temporary_folder);
  return room;
}

}  // namespace transom::cli
