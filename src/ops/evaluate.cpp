#include "ops/evaluate.hpp"

#include "expr/parser.hpp"
#include "expr/typing.hpp"
#include "ops/run_tree.hpp"

namespace transom {

/// Behind a pointer, so that it can change while programs that are already built keep working.
struct ExpressionState {
  expr::Syntax syntax;

  static expr::Tree tree_of(Expression const& expression, Operands operands, Options const& options) {
    return expr::type_tree(expression.state_->syntax, operands, options.dtype, "evaluate");
  }
};

Expression::Expression(std::string_view text)
    : state_(std::make_shared<ExpressionState>(ExpressionState{expr::parse(text)})) {}

std::string const& Expression::text() const noexcept { return state_->syntax.text; }

std::vector<std::string> const& Expression::names() const noexcept { return state_->syntax.names; }

Expression::Result Expression::result(Operands operands, Options const& options) const {
  expr::Tree const tree = ExpressionState::tree_of(*this, operands, options);
  return {tree.shape(), tree.dtype};
}

void evaluate(View const& out, Expression const& expression, Operands operands, Options const& options) {
  ops::run_tree("evaluate", ExpressionState::tree_of(expression, operands, options), out, options);
}

void ops::evaluate_with(expr::Backend& backend, View const& out, Expression const& expression,
                        Operands operands, Options const& options) {
  run_tree("evaluate", ExpressionState::tree_of(expression, operands, options), out, backend);
}

}  // namespace transom
