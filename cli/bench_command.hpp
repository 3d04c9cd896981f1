// `transom bench`: each case checked, then scored as a fraction of the speed of a plain copy, or for a matrix
// product in operations a second.
#pragma once

#include <optional>
#include <string>

#include "shared_options.hpp"

namespace transom::cli {

struct BenchArguments {
  std::optional<std::string> cases;  ///< A file to use in place of the standard cases.
  std::optional<std::string> suite;
};

/// Every case is verified, with or without `--verify`. A wrong one is reported with the rest, and then fails
/// the command.
void run_bench(BenchArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
