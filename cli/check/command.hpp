// `transom check`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "learn/check/compile/compile.hpp"
#include "shared_options.hpp"

namespace transom::cli {

struct CheckArguments {
  check::Source source;
  std::vector<std::string> words;
  std::vector<std::string> settings;
  std::vector<std::string> saves;
  std::string grid = "1";
  std::string block;
  std::int64_t shared_bytes = 0;
  std::optional<std::int64_t> most_steps;
  std::optional<std::string> arch;
  std::optional<std::string> html;
  bool every_block = false;
  bool annotate = false;
};

void run_check(CheckArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
