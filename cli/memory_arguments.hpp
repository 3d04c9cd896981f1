// `--memory` and `--temp-dir`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/disk/budget.hpp"

namespace transom::cli {

/// As they were typed.
struct MemoryArguments {
  std::optional<std::string> memory;
  std::optional<std::string> temporary_folder;
};

/// With no `--memory`, half of what is available. `beside` is the output's folder, if it is a file. Throws
/// `UsageError` for what is no size, and `io_failure` for a folder that takes no files.
disk::Budget room_for(MemoryArguments const& arguments, std::optional<std::filesystem::path> const& beside);

}  // namespace transom::cli
