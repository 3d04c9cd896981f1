// How a matrix product is typed.
#pragma once

#include "expr/tree.hpp"

namespace transom::expr {

/// Takes two nodes of the tree and returns one.
int product_node(TreeBuilder& tree, int a, int b);

}  // namespace transom::expr
