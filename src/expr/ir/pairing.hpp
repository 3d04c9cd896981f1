// Follows the axes of the operands through a graph. Where axes have labels, those that meet must agree.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "expr/ir/graph.hpp"

namespace transom::expr {

/// An operand, by its place among the names, and one of its axes.
using OperandAxis = std::pair<std::size_t, std::size_t>;

struct AxisOrigin {
  OperandAxis axis;
  bool is_rearranged = false;  ///< By a slice, a flip, a reshape or a join, so that its labels no longer fit.

  friend auto operator<=>(AxisOrigin const&, AxisOrigin const&) = default;
};

/// The operands' axes that run along each axis of a value.
using TracedShape = std::vector<std::set<AxisOrigin>>;

struct AxisPairing {
  /// Those that meet in an elementwise operation, a join, a diagonal or a matmul.
  std::set<std::pair<AxisOrigin, AxisOrigin>> pairs;
  std::vector<TracedShape> outputs;
};

[[nodiscard]] AxisPairing pair_axes(Graph const& graph);

}  // namespace transom::expr
