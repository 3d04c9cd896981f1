// The transposes of the graph's linear nodes. Each takes a node's cotangent, and gives an argument's share.
#pragma once

#include <functional>
#include <optional>

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// Derivatives are computed in 32 bits or more, and rounded once.
[[nodiscard]] Type precise(Type type);

/// The node for a text whose operands' names are single letters.
int apply_rule(TermBuilder& graph, std::string_view text, std::function<Term(char name)> const& named);

[[nodiscard]] Term axes_term(TermBuilder& graph, AxisSet axes);

int zeros(GraphBuilder& graph, Type type, Dims const& shape);

/// Undoes broadcasting.
int summed_to(TermBuilder& graph, int x, Dims const& shape);

int view_adjoint(TermBuilder& graph, GraphNode const& node, int cotangent);
int concatenation_adjoint(GraphBuilder& graph, GraphNode const& node, std::size_t which, int cotangent);
/// Only between complex numbers and their parts is there one.
std::optional<int> reinterpretation_adjoint(GraphBuilder& graph, GraphNode const& node, int cotangent);
int matmul_adjoint(GraphBuilder& graph, GraphNode const& node, std::size_t which, int cotangent);

}  // namespace transom::expr
