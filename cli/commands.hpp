// The commands that measure and list devices. The others are in arrays/ and learn/.
#pragma once

#include <optional>
#include <string>
#include "shared_options.hpp"

namespace transom::cli {

/// `transom bench`: checks each case, then scores it as a fraction of the speed of a plain copy, or a matmul
/// in operations a second.
struct BenchArguments {
  std::optional<std::string> cases;  ///< A file to use in place of the standard cases.
  std::optional<std::string> suite;
};

/// Every case is verified, with or without `--verify`. A wrong one is reported with the rest, and then fails
/// the command.
void run_bench(BenchArguments const& arguments, SharedOptions const& options);

/// `transom devices`: what there is to compute on, and why a back end is absent.
struct DevicesArguments {
  std::optional<std::string> arch;  ///< Its limits take the place of the list.
};

/// `--device` narrows the list to one device, and `--verify` tries a small transpose on each.
void run_devices(DevicesArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
