// The public plan: a compiled one, with the operation and the layouts that it was made for.
#include "transom/plan.hpp"

#include <fmt/core.h>

#include "exec/compiled_plan.hpp"
#include "exec/dispatch.hpp"
#include "exec/evaluate.hpp"
#include "exec/moves.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom {
namespace {

/// All that a plan fixes of an argument, in words.
std::string layout_in_words(exec::Argument const& argument) {
  if (argument.scalar != nullptr) return "a scalar";
  Dims strides = *argument.strides;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if ((*argument.shape)[axis] == 1 || !argument.has_bytes()) strides[axis] = 0;
  }
  return fmt::format("{} of shape {} with byte strides {} on {}", to_string(argument.dtype),
                     to_string(*argument.shape), to_string(strides), to_string(argument.device));
}

}  // namespace

struct Plan::State {
  State(std::shared_ptr<exec::Operation const> what, exec::Call const& call)
      : operation(std::move(what)), options(call.options), outputs(call.outputs), device(call.device()) {
    os::IeeeMode const ieee;
    operation->check(call);
    compiled.emplace(*operation, exec::CallSite(*operation, call));
    for (exec::Argument const& argument : call.arguments)
      layouts.push_back(argument.scalar != nullptr ? std::nullopt : std::optional(argument.view()));
  }

  template <class Operation, class... Views>
  static Plan of(Operation operation, Options const& options, Views const&... views) {
    std::array<exec::Argument, sizeof...(views)> const arguments{views...};
    return Plan(std::make_shared<State>(std::make_shared<Operation>(std::move(operation)),
                                        exec::Call{arguments, 1, options}));
  }

  void check_counts(std::size_t output_count, std::size_t input_count) const {
    if (output_count == outputs && input_count == layouts.size() - outputs) return;
    fail(ErrorCode::invalid_argument, "{}: the plan takes {} and {}, not {} and {}", operation->name(),
         counted(outputs, "output"), counted(layouts.size() - outputs, "input"), output_count, input_count);
  }

  void run(std::span<exec::Argument const> arguments, std::size_t output_count, Options const& given) const {
    check_counts(output_count, arguments.size() - output_count);
    if ((given.dtype && given.dtype != options.dtype) || (given.device && given.device != options.device) ||
        (given.memory != 0 && given.memory != options.memory)) {
      fail(ErrorCode::invalid_argument, "{}: a run cannot change the plan's dtype, device or memory option",
           operation->name());
    }
    Options merged = given;
    merged.dtype = options.dtype;
    merged.device = options.device;
    merged.memory = options.memory;
    exec::Call const call{arguments, outputs, merged};
    if (call.device() == device && run_as_compiled(call)) return;
    check_layouts(call);
    dispatch(*operation, call);
  }

  [[nodiscard]] bool run_as_compiled(exec::Call const& call) const {
    os::IeeeMode const ieee;
    exec::CallSite const site(*operation, call);
    if (!compiled->suits(site)) return false;
    site.check_pointers(*operation);
    return compiled->run(site);
  }

  void check_layouts(exec::Call const& call) const {
    Scalar const any_scalar;
    for (std::size_t at = 0; at < layouts.size(); ++at) {
      exec::Argument const planned = layouts[at] ? exec::Argument(*layouts[at]) : any_scalar;
      if (has_same_layout(planned, call.arguments[at])) continue;
      fail(ErrorCode::invalid_argument, "{}: {} was planned as {}, but is {}", operation->name(),
           operation->name_of(at, call), layout_in_words(planned), layout_in_words(call.arguments[at]));
    }
  }

  static bool has_same_layout(exec::Argument const& a, exec::Argument const& b) {
    if (a.scalar != nullptr || b.scalar != nullptr) return a.scalar != nullptr && b.scalar != nullptr;
    if (a.dtype != b.dtype || a.device != b.device || *a.shape != *b.shape) return false;
    for (std::size_t axis = 0; axis < a.shape->size(); ++axis) {
      if ((*a.strides)[axis] != (*b.strides)[axis] && (*a.shape)[axis] != 1 && a.has_bytes()) return false;
    }
    return true;
  }

  std::shared_ptr<exec::Operation const> operation;
  exec::Evaluation const* expression = nullptr;  ///< The operation, if its operands have names.
  Options options;
  std::size_t outputs;
  Device device;
  std::vector<std::optional<View>> layouts;  ///< None for a scalar. Their addresses mean nothing.
  std::optional<exec::CompiledPlan> compiled;
};

Plan::Plan(Expression const& expression, Outputs outputs, Operands operands, Options const& options) {
  auto const& evaluation = exec::Evaluation::of(expression);
  exec::Arguments arguments;
  auto state = std::make_shared<State>(evaluation, evaluation->call(outputs, operands, options, arguments));
  state->expression = evaluation.get();
  state_ = std::move(state);
}

Plan Plan::copy(View const& out, ConstView const& in, Options const& options) {
  return State::of(exec::Copy(), options, out, in);
}

Plan Plan::sum(View const& out, ConstView const& in, Axes const& axes, Options const& options) {
  return State::of(exec::Evaluation::sum(out, in, axes), options, out, in);
}

Plan Plan::matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options) {
  Options rest = options;
  rest.modulus.reset();
  return State::of(exec::Evaluation::matmul(options.modulus), rest, out, a, b);
}

Plan Plan::transpose_inplace(View const& array, Axes const& axes, Options const& options) {
  return State::of(exec::InPlaceTranspose(array, axes), options, array);
}

void Plan::run(Outputs outputs, Operands operands, Options const& options) const {
  exec::Arguments arguments;
  std::size_t const output_count = outputs.end() - outputs.begin();
  if (state_->expression != nullptr) {
    std::ignore = state_->expression->call(outputs, operands, state_->options, arguments);
  } else {
    state_->check_counts(output_count, operands.end() - operands.begin());
    for (View const& out : outputs) arguments.push_back(out);
    for (Operand const& operand : operands) arguments.push_back(operand);
  }
  state_->run(arguments.get(), output_count, options);
}

void Plan::run(View const& array, Options const& options) const {
  state_->run(std::array<exec::Argument, 1>{array}, 1, options);
}

void Plan::run(View const& out, ConstView const& in, Options const& options) const {
  state_->run(std::array<exec::Argument, 2>{out, in}, 1, options);
}

void Plan::run(View const& out, ConstView const& a, ConstView const& b, Options const& options) const {
  state_->run(std::array<exec::Argument, 3>{out, a, b}, 1, options);
}

std::size_t Plan::workspace_bytes() const noexcept { return state_->compiled->workspace_bytes(); }

}  // namespace transom
