#include "arrays/subexpressions.hpp"

#include <algorithm>

#include "exec/evaluate.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/parser.hpp"
#include "io/disk/backend.hpp"

namespace transom::cli {

void evaluate_on_host(Job& job, View const& out, expr::Syntax const& syntax, Operands operands) {
  exec::Evaluation const evaluation("evaluate", syntax);
  auto const is_in_file = [&](Operand const& operand) {
    return operand.view() != nullptr && job.is_in_file(*operand.view());
  };
  if (!job.is_in_file(out) && std::ranges::none_of(operands, is_in_file))
    return evaluation.run(out, operands, {});
  disk::Backend backend(job.stored(), job.budget());
  evaluation.run_on(backend, out, operands);
}

double number_from(Job& job, expr::Syntax const& syntax, Operands operands) {
  expr::Syntax whole = syntax;
  graft(whole, "x.astype(float64)", {static_cast<int>(whole.nodes.size()) - 1});
  double value = 0;
  evaluate_on_host(job, View(&value, float64, {}), whole, operands);
  return value;
}

Subexpressions::Subexpressions(Expression const& expression, std::vector<Operand> operands,
                               std::optional<DType> dtype)
    : syntax_(expr::parse(expression.text())), operands_(std::move(operands)) {
  expr::Syntax part{syntax_.text, syntax_.names, {}};
  for (Node const& node : syntax_.nodes) {
    part.nodes.push_back(node);
    bool const has_array =
        node.form == expr::Syntax::Form::operand
            ? std::ranges::find(operands_, syntax_.names[node.name], &Operand::name)->view() != nullptr
            : std::ranges::any_of(arguments_of(node),
                                  [&](int argument) { return results_[argument].has_value(); });
    results_.emplace_back();
    if (!has_array) continue;
    expr::Graph const graph = expr::build_graph(part, operands_, dtype, "evaluate");
    results_.back() = {graph.shape(0), graph.outputs[0].dtype};
  }
}

std::span<int const> Subexpressions::arguments_of(Node const& node) {
  using enum expr::Syntax::Form;
  bool const is_operation = node.form == symbol || node.form == reflected || node.form == function;
  int const count = node.form == operand || node.form == literal ? 0
                    : node.form == matmul                        ? 2
                    : is_operation                               ? math::arity(node.op)
                                                                 : 1;
  return std::span(node.arguments).first(count);
}

int graft(expr::Syntax& syntax, std::string_view text, std::initializer_list<int> nodes) {
  std::size_t const shift = syntax.text.size();
  syntax.text += text;
  std::vector<int> placed;
  for (expr::Syntax::Node node : expr::parse(text).nodes) {
    if (node.form == expr::Syntax::Form::operand) {
      placed.push_back(nodes.begin()[node.name]);
      continue;
    }
    for (int& argument : std::span(node.arguments).first(Subexpressions::arguments_of(node).size()))
      argument = placed[argument];
    for (expr::Span* const span : {&node.mark, &node.extent})
      *span = {span->begin + shift, span->end + shift};
    placed.push_back(static_cast<int>(syntax.nodes.size()));
    syntax.nodes.push_back(node);
  }
  return placed.back();
}

}  // namespace transom::cli
