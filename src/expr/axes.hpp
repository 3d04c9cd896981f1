// How transposes and reductions are typed. Each takes a node of the tree and returns one.
#pragma once

#include "expr/syntax.hpp"
#include "expr/tree.hpp"

namespace transom::expr {

int transpose_node(TreeBuilder& tree, Syntax::Node const& call, int x);
int matrix_transpose_node(TreeBuilder& tree, int x);
int reduction_node(TreeBuilder& tree, Syntax::Node const& call, int x);

}  // namespace transom::expr
