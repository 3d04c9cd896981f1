#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace transom::os {

/// How much more this process may map under `ulimit -v` and `ulimit -d`, if either is set.
std::optional<std::int64_t> address_space_left();

/// What the machine can give without swapping, or the tightest limit of a cgroup if that is less. `root` is
/// put in front of every path, so that a test can supply the files.
std::int64_t available_memory_bytes(std::string const& root = "");

}  // namespace transom::os
