// `transom transpose`: reads an array or a text table, permutes its axes on any device, and writes it.
#pragma once

#include <optional>
#include <string>

#include "memory_arguments.hpp"
#include "rung_choice.hpp"
#include "shared_options.hpp"
#include "text_arguments.hpp"

namespace transom::cli {

struct TransposeArguments {
  /// With none, a terminal is asked for a matrix, and any other standard input is read.
  std::optional<std::string> input;
  std::string output = "-";
  /// Such as "2,0,1". With none, the axes are reversed.
  std::optional<std::string> axes;
  /// Such as "640x480", for a raw file.
  std::optional<std::string> shape;
  TextArguments text;
  MemoryArguments memory;
  KernelArguments kernel;
};

void run_transpose(TransposeArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
