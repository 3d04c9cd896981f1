// How indexing and NumPy's functions that move elements come down to views, reshapes and concatenations.
#pragma once

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// `object[index]`, of a tuple or an array.
Term subscript(TermBuilder& graph, Term const& object, Term const& index);

/// Along a new `axis`, in the dtype that they promote to.
int stack_nodes(TermBuilder& graph, std::vector<int> nodes, std::size_t axis);

/// With more axes of size 1 from `axis` on.
int insert_axes(GraphBuilder& graph, int x, std::int64_t axis, std::int64_t count = 1);

/// The same without the `dropped` axes, which have size 1.
int drop_axes(GraphBuilder& graph, int x, AxisSet dropped);

}  // namespace transom::expr
