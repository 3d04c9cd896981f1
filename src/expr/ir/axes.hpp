// How transposes and reductions are typed. Each takes a node of the graph and returns one.
#pragma once

#include "expr/ir/graph.hpp"
#include "expr/parse/syntax.hpp"

namespace transom::expr {

int transpose_node(GraphBuilder& graph, Syntax::Node const& call, int x);
int matrix_transpose_node(GraphBuilder& graph, int x);
int reduction_node(GraphBuilder& graph, Syntax::Node const& call, int x);

// How a matmul is typed.

/// Takes two nodes of the graph and returns one.
int matmul_node(GraphBuilder& graph, int a, int b);

}  // namespace transom::expr
