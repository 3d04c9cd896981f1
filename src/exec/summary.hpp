// What a program comes to, in words: its steps, the bytes that they move, and why there are so many.
#pragma once

#include <string>

#include "exec/evaluate.hpp"

namespace transom::exec {

/// For outputs in C order. It reads no element and compiles nothing. On a GPU it names the kernels too.
[[nodiscard]] std::string summarize(Evaluation const& evaluation, Operands operands, Options const& options);

}  // namespace transom::exec
