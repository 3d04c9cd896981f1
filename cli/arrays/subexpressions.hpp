// The parts of an expression that is bound to its operands, for looking at one before the whole is computed.
#pragma once

#include <span>
#include <vector>

#include "arrays/job.hpp"
#include "expr/parse/syntax.hpp"
#include "transom/expression.hpp"

namespace transom::cli {

/// Computes on the CPU, over arrays in memory or among the job's places.
void evaluate_on_host(Job& job, View const& out, expr::Syntax const& syntax, Operands operands);
/// The same for a result of rank 0.
double number_from(Job& job, expr::Syntax const& syntax, Operands operands);

class Subexpressions {
 public:
  using Node = expr::Syntax::Node;

  /// The whole must have a result.
  Subexpressions(Expression const& expression, std::vector<Operand> operands, std::optional<DType> dtype);

  [[nodiscard]] expr::Syntax const& syntax() const { return syntax_; }
  [[nodiscard]] std::vector<Operand> const& operands() const { return operands_; }
  [[nodiscard]] static std::span<int const> arguments_of(Node const& node);
  /// Nothing for a part that names no array.
  [[nodiscard]] std::optional<Expression::Result> const& result(int node) const { return results_[node]; }
  [[nodiscard]] Dims shape(int node) const { return results_[node] ? results_[node]->shape : Dims{}; }

 private:
  expr::Syntax syntax_;
  std::vector<Operand> operands_;
  std::vector<std::optional<Expression::Result>> results_;
};

/// Appends `text`, whose names stand for `nodes` in the order in which they first appear. Returns its last
/// node.
int graft(expr::Syntax& syntax, std::string_view text, std::initializer_list<int> nodes);

}  // namespace transom::cli
