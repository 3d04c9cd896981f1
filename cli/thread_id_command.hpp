// `transom thread-id`: one thread's number among all of a launch.
#pragma once

#include <optional>
#include <string>

#include "shared_options.hpp"

namespace transom::cli {

struct ThreadIdArguments {
  std::string grid = "1";
  std::string block;
  std::optional<std::string> block_index;
  std::string thread_index;
};

void run_thread_id(ThreadIdArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
