#pragma once

#include "expr/ir/graph.hpp"

namespace transom::expr {

/// Whether the outputs would be the same in exact arithmetic whatever were added to the node, as for the
/// maximum that keeps a softmax from overflowing. Its cotangent is then 0, and need not be computed.
[[nodiscard]] bool is_only_a_shift(Graph const& graph, int node, std::span<int const> outputs);

}  // namespace transom::expr
