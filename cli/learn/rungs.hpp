// Chooses a rung of a ladder from `--kernel`, `--grid` and `--block`, and runs it for a command. Each
// function throws `UsageError` for what can never work.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include "arrays/computation.hpp"
#include "arrays/job.hpp"
#include "learn/ladders/run.hpp"
#include "shared_options.hpp"

namespace transom::cli {

/// As they were typed.
struct KernelArguments {
  std::optional<std::string> name;
  std::optional<std::string> grid;
  std::optional<std::string> block;
};

struct RungChoice {
  ladders::Ladder const& ladder;
  ladders::Rung const& rung;
  ladders::LaunchRequest launch;
};

ladders::Ladder const& ladder_named(std::string_view name);
ladders::Rung const& rung_named(ladders::Ladder const& ladder, std::string_view name);

/// `is_for_kernel` says whether a textbook kernel has been chosen, since nothing else has a launch to change.
ladders::LaunchRequest launch_of(KernelArguments const& arguments, bool is_for_kernel);

/// Empty if there is no `--kernel`.
std::optional<RungChoice> choose_rung(ladders::Ladder const& ladder, KernelArguments const& arguments);

/// With `auto`, the GPU if there is one. With `cpu` or an `arch`, the emulator.
ladders::Venue choose_venue(SharedOptions const& options, std::optional<std::string> const& arch = {});

/// Such as "4096", "300x200", and for a matmul "MxNxK".
ladders::Sizes parse_sizes(std::string_view option, std::string_view text, ladders::Task task);
std::string sizes_text(ladders::Sizes const& sizes, ladders::Task task);

/// Refuses what `plan_launch` does, and what would keep the emulator busy for long.
void check_launch(RungChoice const& choice, ladders::Problem const& problem, ladders::Venue const& venue);

/// Has the rung do a command's work, on the user's own arrays. `operands` are the ladder's A and B, in host
/// memory and in any layout. It also chooses the job's device.
void use_rung(RungChoice const& choice, std::span<ConstView const> operands, Computation& computation,
              Job& job);

}  // namespace transom::cli
