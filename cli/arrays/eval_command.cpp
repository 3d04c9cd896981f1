#include "arrays/commands.hpp"

#include <fmt/core.h>

#include "arrays/evaluation.hpp"

namespace transom::cli {
namespace {

Expression parse_expression(std::string const& text) {
  try {
    return Expression(text);
  } catch (Error const& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

void run_eval(EvalArguments const& arguments, SharedOptions const& options) {
  Expression const expression = parse_expression(arguments.expression);
  check_delimiter_of_numbers(options_of(arguments.text));
  auto const layout = layout_of(arguments.text);
  ladders::Ladder const& fused = ladder_of(ladders::Task::fused);
  auto const rung = choose_rung(fused, arguments.kernel);
  if (rung && !fused.computes(expression)) {
    throw UsageError(fmt::format("--kernel {} computes only {}, not {}", rung->rung.name,
                                 fused.expression.text(), expression.text()));
  }
  run_evaluation({expression, bind_names(expression, arguments.operands, layout), arguments.text, layout,
                  arguments.output, rung, arguments.memory},
                 options);
}

}  // namespace transom::cli
