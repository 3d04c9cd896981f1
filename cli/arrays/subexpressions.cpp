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
  graft(whole, "x.astype(float64)", {whole.result});
  double value = 0;
  evaluate_on_host(job, View(&value, float64, {}), whole, operands);
  return value;
}

Subexpressions::Subexpressions(Expression const& expression, std::vector<Operand> operands,
                               std::optional<DType> dtype)
    : syntax_(expr::parse(expression.text())),
      operands_(std::move(operands)),
      graph_(expr::build_graph(syntax_, operands_, dtype, "evaluate", expr::Purpose::pairing)) {}

}  // namespace transom::cli
