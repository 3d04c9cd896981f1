// The commands that read arrays from files, compute on any device and write the result.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "arrays/text_arguments.hpp"
#include "learn/rungs.hpp"
#include "memory_arguments.hpp"
#include "shared_options.hpp"

namespace transom::cli {

/// `transom transpose`: permutes the axes of an array or a text table.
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

/// `transom eval`: evaluates an expression over arrays and numbers.
struct EvalArguments {
  std::string expression;
  /// Each is NAME=FILE or NAME=NUMBER, but for the file of `--read`.
  std::vector<std::string> operands;
  std::string output = "-";
  TextArguments text;
  MemoryArguments memory;
  KernelArguments kernel;
};

void run_eval(EvalArguments const& arguments, SharedOptions const& options);

/// `transom matmul`: multiplies the matrices of two files. They stay in host memory, and stream through a
/// GPU.
struct MatmulArguments {
  std::string a;
  std::string b;
  std::string output = "-";
  std::optional<std::string> memory;
  std::optional<std::string> modulus;
  TextArguments text;
  KernelArguments kernel;
};

void run_matmul(MatmulArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
