#include "exec/evaluate.hpp"

#include "exec/run_tree.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/parser.hpp"

namespace transom {

/// Behind a pointer, so that it can change while programs that are already built keep working.
struct ExpressionState {
  expr::Syntax syntax;

  static expr::Graph graph_of(Expression const& expression, Operands operands, Options const& options) {
    return expr::build_graph(expression.state_->syntax, operands, options.dtype, "evaluate");
  }
};

Expression::Expression(std::string_view text)
    : state_(std::make_shared<ExpressionState>(ExpressionState{expr::parse(text)})) {}

std::string const& Expression::text() const noexcept { return state_->syntax.text; }

std::vector<std::string> const& Expression::names() const noexcept { return state_->syntax.names; }

Expression::Result Expression::result(Operands operands, Options const& options) const {
  expr::Graph const graph = ExpressionState::graph_of(*this, operands, options);
  return {graph.shape(), graph.dtype};
}

void evaluate(View const& out, Expression const& expression, Operands operands, Options const& options) {
  exec::run_tree("evaluate", ExpressionState::graph_of(expression, operands, options), out, options);
}

void exec::evaluate_with(expr::Backend& backend, View const& out, Expression const& expression,
                         Operands operands, Options const& options) {
  run_tree("evaluate", ExpressionState::graph_of(expression, operands, options), out, backend);
}

}  // namespace transom
