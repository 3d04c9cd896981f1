// What `eval` and `matmul` share: reading an expression's operands, computing it, and writing the result.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "arrays/bindings.hpp"
#include "arrays/computation.hpp"
#include "arrays/job.hpp"
#include "arrays/text_arguments.hpp"
#include "io/numbers/notation.hpp"
#include "learn/rungs.hpp"

namespace transom::cli {

struct Evaluation {
  Expression expression;
  Bindings bindings;
  TextArguments text;
  std::optional<io::StreamLayout> layout;
  std::string output;
  std::optional<RungChoice> rung;
  MemoryArguments memory;
  /// May change how and where it is computed, once the operands have been read.
  std::function<void(Computation& computation, Job& job)> adapt = {};
  /// Takes the place of the expression's `result`, where the user wrote none that a message could point at.
  std::function<Expression::Result(std::span<ConstView const> arrays, Options const& how)> result_for = {};
};

void run_evaluation(Evaluation const& evaluation, SharedOptions const& options);

}  // namespace transom::cli
