#include "learn/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "architecture.hpp"
#include "arrays/text_arguments.hpp"
#include "axes.hpp"
#include "console.hpp"
#include "io/lines.hpp"
#include "learn/explain/expression.hpp"
#include "learn/explanation_report.hpp"
#include "learn/ladders/run.hpp"

namespace transom::cli {
namespace {

std::optional<DType> dtype_named(std::optional<std::string> const& name) {
  TextArguments text;
  text.dtype = name;
  return options_of(text).dtype;
}

/// A transpose is an expression too.
Expression expression_of(ExplainArguments const& arguments) {
  if (arguments.expression) {
    if (arguments.axes)
      throw UsageError("--axes is for a transpose; in an expression, write transpose(A, (2, 0, 1))");
    return Expression(*arguments.expression);
  }
  if (!arguments.shape) throw UsageError("give --shape for a transpose, an expression, or --kernel");
  if (!arguments.axes) return Expression("A.T");
  Dims const axes = parse_axes(*arguments.axes);
  check_axes(axes, parse_shape("--shape", *arguments.shape).size());
  if (axes == Dims{1, 0} || axes.empty()) return Expression("A.T");
  return Expression(fmt::format("transpose(A, ({},))", fmt::join(axes, ", ")));
}

std::vector<Operand> phantom_operands(Expression const& expression, ExplainArguments const& arguments,
                                      DType usual) {
  auto const name_in = [](std::string const& word) { return word.substr(0, word.find('=')); };
  for (std::string const& word : arguments.operands) {
    if (word.find('=') == word.npos || std::ranges::count(expression.names(), name_in(word)) == 0 ||
        std::ranges::count(arguments.operands, name_in(word), name_in) > 1) {
      throw UsageError(fmt::format(
          "'{}' is not NAME=SHAPE or NAME=SHAPE:DTYPE, given once, for one of the expression's names: {}",
          word, fmt::join(expression.names(), ", ")));
    }
  }
  std::vector<Operand> operands;
  for (std::string const& name : expression.names()) {
    auto const word = std::ranges::find(arguments.operands, name, name_in);
    bool const has_own = word != arguments.operands.end();
    if (!has_own && !arguments.shape)
      throw UsageError(fmt::format("{0} has no shape; give {0}=4096x1024, or --shape for all", name));
    std::string const value = has_own ? word->substr(name.size() + 1) : *arguments.shape;
    std::size_t const colon = has_own ? value.find(':') : value.npos;
    DType const dtype = colon == value.npos ? usual : *dtype_named(value.substr(colon + 1));
    operands.emplace_back(name, ConstView(phantom(1 + static_cast<int>(operands.size())), dtype,
                                          parse_shape(has_own ? name : "--shape", value.substr(0, colon))));
  }
  return operands;
}

/// That of the expression; else the one in LADDER/NAME; else the first with a rung of that name.
ladders::Ladder const& ladder_for(ExplainArguments const& arguments, std::string& rung) {
  if (std::size_t const slash = rung.find('/'); slash != rung.npos && !arguments.expression) {
    ladders::Ladder const& named = ladder_named(rung.substr(0, slash));
    rung.erase(0, slash + 1);
    return named;
  }
  std::string choices;
  for (ladders::Ladder const& ladder : ladders::ladders()) {
    if (arguments.expression ? ladder.computes(Expression(*arguments.expression))
                             : ladder.find(rung) != nullptr)
      return ladder;
    choices += fmt::format("\n  {}, for {}: {}", ladder.name, ladder.expression.text(), ladder.rung_names());
  }
  throw UsageError(fmt::format("--kernel: no ladder has {}. There are:{}",
                               arguments.expression ? "that expression" : "a rung '" + rung + "'", choices));
}

/// From the shapes of the operands, if they are given, which must be those of one of the ladder's problems.
ladders::Sizes rung_sizes(ladders::Ladder const& ladder, ExplainArguments const& arguments) {
  if (arguments.operands.empty())
    return arguments.shape ? parse_sizes("--shape", *arguments.shape, ladder.task) : ladder.sizes.back();
  std::vector<Operand> const given =
      phantom_operands(Expression(*arguments.expression), arguments, ladder.dtype);
  Dims const& a = given.front().view()->shape();
  Dims const& b = given.back().view()->shape();
  ladders::Sizes sizes{1, given.front().view()->size()};
  if (a.size() == 2 && b.size() == 2)
    sizes =
        ladder.task == ladders::Task::matmul ? ladders::Sizes{a[0], b[1], a[1]} : ladders::Sizes{a[0], a[1]};
  std::vector<Operand> const wanted = ladders::Problem{
      ladder.task,
      ladder.dtype,
      {nullptr, given.front().view()->data(), given.back().view()->data(),
       sizes}}.operands();
  auto const agree = [&](Operand const& x, Operand const& y) {
    return x.view()->shape() == y.view()->shape() && x.view()->dtype() == ladder.dtype &&
           x.view()->size() > 0;
  };
  if (std::ranges::equal(given, wanted, agree)) return sizes;
  throw UsageError(
      fmt::format("--kernel: the {} ladder does not take those operands; give its sizes by --shape and its "
                  "dtype by --dtype",
                  ladder.name));
}

explain::Explanation explain_kernel(ExplainArguments const& arguments, explain::Inspector& inspector) {
  KernelArguments kernel = arguments.kernel;
  ladders::Ladder const& ladder = ladder_for(arguments, *kernel.name);
  RungChoice const choice = *choose_rung(ladder, kernel);
  if (choice.rung.is_for_cpu())
    throw UsageError(fmt::format("--kernel: {} launches nothing on a GPU", choice.rung.name));
  if (arguments.axes &&
      (ladder.task != ladders::Task::transpose || parse_axes(*arguments.axes) != Dims{1, 0}))
    throw UsageError("--kernel: the only --axes that a rung takes are 1,0, for a transpose");
  DType const dtype = working_dtype(ladder.task, dtype_named(arguments.dtype).value_or(ladder.dtype));
  return explain_rung(choice.rung, {ladder.task, dtype, {.sizes = rung_sizes(ladder, arguments)}}, inspector,
                      choice.launch);
}

explain::Explanation explain_operation(ExplainArguments const& arguments, explain::Inspector& inspector) {
  launch_of(arguments.kernel, false);
  Expression const expression = expression_of(arguments);
  std::optional<DType> const dtype = dtype_named(arguments.dtype);
  return explain_expression(expression, phantom_operands(expression, arguments, dtype.value_or(float32)),
                            {.dtype = dtype}, inspector);
}

std::string sources_of(explain::Explanation const& explanation) {
  std::string text;
  for (explain::LaunchReport const& step : explanation.steps) {
    text += fmt::format(
        "{}// {}\n{}", text.empty() ? "" : "\n", step.kernel,
        step.source.empty() ? "// This is the vendor's own, so nothing is compiled.\n" : step.source);
  }
  return text;
}

void explain_and_print(ExplainArguments const& arguments, SharedOptions const& options) {
  explain::Inspector inspector(chosen_gpu(arguments.arch, options), arguments.every_block);
  explain::Explanation const explanation =
      arguments.kernel.name ? explain_kernel(arguments, inspector) : explain_operation(arguments, inspector);
  if (!options.json)
    return print(arguments.source ? sources_of(explanation)
                                  : explanation_as_text(explanation, inspector.gpu()));
  nlohmann::ordered_json report{{"architecture", inspector.gpu().name},
                                {"steps", steps_as_json(explanation, inspector.gpu())}};
  for (std::size_t at = 0; arguments.source && at < explanation.steps.size(); ++at)
    report["steps"][at]["source"] = explanation.steps[at].source;
  print(report.dump(2) + '\n');
}

}  // namespace

void run_explain(ExplainArguments const& arguments, SharedOptions const& options) {
  as_usage([&] { explain_and_print(arguments, options); });
}

}  // namespace transom::cli
