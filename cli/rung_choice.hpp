// `--kernel`, `--grid` and `--block`. Each function throws `UsageError` for what can never work.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "classics/run.hpp"
#include "shared_options.hpp"

namespace transom::cli {

/// As they were typed.
struct KernelArguments {
  std::optional<std::string> name;
  std::optional<std::string> grid;
  std::optional<std::string> block;
};

struct RungChoice {
  classics::Ladder const& ladder;
  classics::Rung const& rung;
  classics::LaunchRequest launch;
};

classics::Ladder const& ladder_named(std::string_view name);
classics::Rung const& rung_named(classics::Ladder const& ladder, std::string_view name);

/// `is_for_kernel` says whether a textbook kernel has been chosen, since nothing else has a launch to change.
classics::LaunchRequest launch_of(KernelArguments const& arguments, bool is_for_kernel);

/// Empty if there is no `--kernel`.
std::optional<RungChoice> choose_rung(classics::Ladder const& ladder, KernelArguments const& arguments);

/// With `auto`, the GPU if there is one. With `cpu` or an `arch`, the emulator.
classics::Venue choose_venue(SharedOptions const& options, std::optional<std::string> const& arch = {});

/// Such as "4096", "300x200", and for a product "MxNxK".
classics::Sizes parse_sizes(std::string_view option, std::string_view text, classics::Task task);
std::string sizes_text(classics::Sizes const& sizes, classics::Task task);

/// Refuses what `plan_launch` does, and what would keep the emulator busy for long.
void check_launch(RungChoice const& choice, classics::Problem const& problem, classics::Venue const& venue);

}  // namespace transom::cli
