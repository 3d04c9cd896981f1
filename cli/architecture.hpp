// From `--arch`, `--grid` and `--block` to what the questions about hardware take, and a report of its
// limits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "arch/architectures.hpp"
#include "shared_options.hpp"
#include "transom/error.hpp"
#include "transom/hardware.hpp"

namespace transom::cli {

/// `--arch` if it is given, which starts no driver; else the GPU present; else sm_90, with a note.
arch::GpuLimits chosen_gpu(std::optional<std::string> const& arch_option, SharedOptions const& options);

/// Runs `question`, all of whose inputs came from the command line, so that a refusal is bad usage.
template <class Question>
auto as_usage(Question const& question) {
  try {
    return question();
  } catch (Error const& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    throw UsageError(error.what());
  }
}

/// Sizes, such as 8x4x2. Those left out are 1. `option` is for the message.
hardware::Dim3 parse_dim3(std::string_view option, std::string_view text);

/// Indices, such as 3,2,1. Those left out are 0.
hardware::Dim3 parse_index3(std::string_view option, std::string_view text);

/// "8 x 4", with no trailing 1s beyond the first `rank` sizes.
std::string dim3_text(hardware::Dim3 const& sizes, int rank = 1);

/// "1 block", "86,400 blocks".
std::string how_many(std::int64_t count, std::string_view noun);

/// `transom devices --arch`: the limits of an architecture.
void print_limits(hardware::Architecture const& gpu, bool as_json);

}  // namespace transom::cli
