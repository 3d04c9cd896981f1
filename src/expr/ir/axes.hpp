// How transposes, reductions and matmuls are typed. Each function takes nodes of the graph and returns one.
#pragma once

#include "expr/ir/graph.hpp"
#include "expr/parse/syntax.hpp"

namespace transom::expr {

int transpose_node(GraphBuilder& graph, Syntax::Node const& call, int x);
int matrix_transpose_node(GraphBuilder& graph, int x);
int reduction_node(GraphBuilder& graph, Syntax::Node const& call, int x);

int matmul_node(GraphBuilder& graph, int a, int b);

}  // namespace transom::expr
