// How each operator and function is typed, and which of a program's operations it comes down to.
#pragma once

#include <string_view>

#include "expr/ir/graph.hpp"
#include "expr/parse/number.hpp"

namespace transom::expr {

/// The value of a subexpression: a node of the graph, or a Python number that has no type yet.
struct Term {
  static constexpr int no_node = -1;

  int node = no_node;
  Number number = {};
  /// The text of the number if a scalar operand went into it, so that it must not be compiled in.
  std::string_view varying = {};
  int source = 0;  ///< If so, which of the scalar program's numbers it is.
  Span span = {};

  [[nodiscard]] bool is_number() const { return node == no_node; }
};

/// Gives a number the type that `numpy.asarray` would.
int as_array(GraphBuilder& graph, Term const& term);

/// The shapes of the terms agree.
int unary_node(GraphBuilder& graph, Op op, Term const& a);
int binary_node(GraphBuilder& graph, Op op, Term const& a, Term const& b);
int where_node(GraphBuilder& graph, Term const& condition, Term const& a, Term const& b);

}  // namespace transom::expr
