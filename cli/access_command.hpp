// `transom access`: what it costs when each thread of a block touches one element of an array.
#pragma once

#include <optional>
#include <string>

#include "shared_options.hpp"

namespace transom::cli {

struct AccessArguments {
  std::string memory;  ///< "shared" or "global".
  std::string index;
  std::optional<std::string> arch;
  // Each of these three must be given if the answer depends on it.
  std::optional<std::string> block;
  std::optional<std::string> grid;
  std::optional<std::string> block_index;
  int bytes = 4;
  bool is_store = false;
};

void run_access(AccessArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
