// The parts of an expression that is bound to its operands, for looking at one before the whole is computed.
#pragma once

#include <span>
#include <vector>

#include "arrays/job.hpp"
#include "expr/ir/graph.hpp"
#include "expr/parse/parser.hpp"
#include "transom/expression.hpp"

namespace transom::cli {

/// Computes on the CPU, over arrays in memory or among the job's places.
void evaluate_on_host(Job& job, View const& out, expr::Syntax const& syntax, Operands operands);
/// The same for a result of rank 0.
double number_from(Job& job, expr::Syntax const& syntax, Operands operands);

class Subexpressions {
 public:
  using Node = expr::Syntax::Node;

  Subexpressions(Expression const& expression, std::vector<Operand> operands, std::optional<DType> dtype);
  Subexpressions(Subexpressions const&) = delete;
  Subexpressions& operator=(Subexpressions const&) = delete;
  ~Subexpressions() = default;

  [[nodiscard]] expr::Syntax const& syntax() const { return syntax_; }
  [[nodiscard]] expr::Graph const& graph() const { return graph_; }
  [[nodiscard]] std::vector<Operand> const& operands() const { return operands_; }

  /// Null for a part that is not an array.
  [[nodiscard]] expr::GraphNode const* result(int node) const {
    return graph_.of_syntax[node] < 0 ? nullptr : &graph_.nodes[graph_.of_syntax[node]];
  }
  [[nodiscard]] Dims shape(int node) const { return result(node) != nullptr ? result(node)->shape : Dims{}; }

 private:
  expr::Syntax syntax_;
  std::vector<Operand> operands_;
  expr::Graph graph_;
};

}  // namespace transom::cli
