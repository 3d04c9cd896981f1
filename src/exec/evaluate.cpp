#include "exec/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/overlap.hpp"
#include "exec/dispatch.hpp"
#include "expr/ir/typing.hpp"
#include "expr/lower/schedule.hpp"
#include "expr/parse/parser.hpp"
#include "gpu/runtime/queue.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"
#include "transom/matmul.hpp"

namespace transom {
namespace exec {

static_assert(expr::max_operands + expr::max_results <= max_arguments);

Evaluation::Evaluation(std::string_view name, expr::Syntax syntax, std::string_view transforms)
    : name_(name), syntax_(std::move(syntax)), key_(expr::key_of(syntax_)) {
  has_matmul_ = syntax_.may_have_matmul();
  if (transforms.empty()) return;
  transforms_ = expr::parse_transforms(transforms);
  key_ = fmt::format("\xff\xff{};{}", transforms, key_);  // No syntax has a result of that number.
  for (expr::Transform const& transform : transforms_) {
    for (std::size_t left = transform.added_operands(); left != 0; --left)
      syntax_.names.push_back(fmt::format("operand {}", syntax_.names.size()));
  }
}

std::shared_ptr<Evaluation const> const& Evaluation::of(Expression const& expression) {
  return expression.evaluation_;
}

Evaluation Evaluation::sum(View const& out, ConstView const& in, Axes const& axes) {
  return {"sum", expr::sum_call(axes.list(), out.rank() == in.rank())};
}

expr::Graph Evaluation::graph(Operands operands, std::optional<DType> dtype) const {
  return transforms_.empty() ? expr::build_graph(syntax_, operands, dtype, name_)
                             : expr::derive_graph(syntax_, transforms_, operands, dtype, name_);
}

void Evaluation::check_output_count(std::size_t results, std::size_t count) const {
  if (count == results) return;
  fail(ErrorCode::invalid_argument, "{}: the expression has {}, but this call takes {}", name_,
       counted(results, "result"), count);
}

Expression::Result Evaluation::result(Operands operands, std::optional<DType> dtype) const {
  expr::Graph const typed = graph(operands, dtype);
  check_output_count(typed.outputs.size(), 1);
  return {typed.output(0).shape, typed.output(0).dtype};
}

Call Evaluation::call(Outputs outputs, Operands operands, Options const& options,
                      Arguments& arguments) const {
  std::size_t const count = outputs.end() - outputs.begin();
  if (count == 0 || count + syntax_.names.size() > max_arguments) {
    check_output_count(graph(operands, options.dtype).outputs.size(), count);
    fail(ErrorCode::invalid_argument,
         "{}: a derivative needs a result, and can have at most {} operands and results", name_,
         max_arguments);
  }
  for (View const& out : outputs) arguments.push_back(out);
  for (std::string const& wanted : syntax_.names) {
    Operand const* found = nullptr;
    int matches = 0;
    for (Operand const& operand : operands) {
      // Names are short and seldom begin alike, so this spares most calls of `memcmp`.
      std::string const& given = operand.name();
      if (given[0] != wanted[0] || given.size() != wanted.size() || (given.size() > 1 && given != wanted))
        continue;
      found = &operand;
      ++matches;
    }
    if (matches != 1) std::ignore = graph(operands, options.dtype);  // It throws, with a caret.
    arguments.push_back(*found);
  }
  return {arguments.get(), count, options};
}

void Evaluation::run(Outputs outputs, Operands operands, Options const& options) const {
  Arguments arguments;
  dispatch(*this, call(outputs, operands, options, arguments));
}

void Evaluation::run_on(expr::Backend& backend, Outputs outputs, Operands operands,
                        Options const& options) const {
  os::IeeeMode const ieee;
  Options const typing{.dtype = options.dtype};
  Arguments arguments;
  Call const given = call(outputs, operands, typing, arguments);
  check(given);
  schedule(backend, given);
}

std::string Evaluation::name_of(std::size_t argument, Call const& call) const {
  if (argument >= call.outputs) return syntax_.names[argument - call.outputs];
  return call.outputs == 1 ? "the output" : fmt::format("output {}", argument);
}

std::vector<Operand> Evaluation::operands_of(std::span<Argument const> inputs) const {
  std::vector<Operand> operands;
  for (Argument const& input : inputs) {
    std::string const& given = syntax_.names[operands.size()];
    operands.push_back(input.scalar != nullptr ? Operand(given, *input.scalar)
                                               : Operand(given, input.view()));
  }
  return operands;
}

void Evaluation::check(Call const& call) const {
  std::vector<Operand> const operands = operands_of(call.inputs());
  expr::Graph const typed = graph(operands, call.options.dtype);
  check_output_count(typed.outputs.size(), call.outputs);
  check_options(name_, call.options, call.device());
  for (std::size_t at = 1; at < call.arguments.size(); ++at) {
    if (call.arguments[at].scalar != nullptr || call.arguments[at].device == call.device()) continue;
    fail(ErrorCode::invalid_argument, "{}: {} is on {}, but {} is on {}", name_, name_of(0, call),
         to_string(call.device()), name_of(at, call), to_string(call.arguments[at].device));
  }
  check_device(name_, call.device());
  for (std::size_t at = 0; at < call.outputs; ++at) {
    View const out = call.arguments[at].view();
    if (out.shape() != typed.output(at).shape || out.dtype() != typed.output(at).dtype) {
      bool const only_dtype = name_ == "matmul" && out.shape() == typed.output(at).shape;
      fail(ErrorCode::invalid_argument, "{}: the result is {} of shape {}, but {} is {} of shape {}{}", name_,
           to_string(typed.output(at).dtype), to_string(typed.output(at).shape), name_of(at, call),
           to_string(out.dtype()), to_string(out.shape()),
           only_dtype ? "; the dtype option sets the result's" : "");
    }
    if (!call.arguments[at].has_bytes()) continue;
    check_no_self_overlap(name_, out, make_loop_nest(out, {}));
    for (std::size_t other = 0; other < at; ++other) {
      if (call.arguments[other].has_bytes() &&
          overlap_between(out, call.arguments[other].view()) != Overlap::none)
        fail(ErrorCode::invalid_argument, "{}: outputs {} and {} overlap", name_, other, at);
    }
  }
}

expr::ScalarProgram Evaluation::schedule(expr::Backend& backend, Call const& call) const {
  std::vector<Operand> const operands = operands_of(call.inputs());
  expr::Graph typed = graph(operands, call.options.dtype);
  std::vector<View> outputs;
  for (Argument const& output : call.arguments.first(call.outputs)) outputs.push_back(output.view());
  expr::schedule(backend, typed, outputs, ScalarValues(typed.scalars, call).get());
  return std::move(typed.scalars);
}

}  // namespace exec

Expression::Expression(std::string_view text)
    : evaluation_(std::make_shared<exec::Evaluation>("evaluate", expr::parse(text))) {}

std::string const& Expression::text() const noexcept { return evaluation_->syntax().text; }

std::vector<std::string> const& Expression::names() const noexcept { return evaluation_->syntax().names; }

Expression::Result Expression::result(Operands operands, Options const& options) const {
  return evaluation_->result(operands, options.dtype);
}

std::vector<Expression::Result> Expression::results(Operands operands, Options const& options) const {
  expr::Graph const graph = evaluation_->graph(operands, options.dtype);
  std::vector<Result> all;
  all.reserve(graph.outputs.size());
  for (int const output : graph.outputs)
    all.push_back({graph.nodes[output].shape, graph.nodes[output].dtype});
  return all;
}

void evaluate(View const& out, Expression const& expression, Operands operands, Options const& options) {
  exec::Evaluation::of(expression)->run(out, operands, options);
}

void evaluate(Outputs outputs, Expression const& expression, Operands operands, Options const& options) {
  exec::Evaluation::of(expression)->run(outputs, operands, options);
}

void sum(View const& out, ConstView const& in, Axes const& axes, Options const& options) {
  dispatch(exec::Evaluation::sum(out, in, axes), {std::array<exec::Argument, 2>{out, in}, 1, options});
}

void matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options) {
  Options rest = options;
  rest.modulus.reset();
  dispatch(exec::Evaluation::matmul(options.modulus), {std::array<exec::Argument, 3>{out, a, b}, 1, rest});
}

void prepare(Device device) {
  exec::check_device("prepare", device);
  if (device.kind() != Device::Kind::cpu) std::ignore = gpu::Queue(device, nullptr).blas();
}

}  // namespace transom
