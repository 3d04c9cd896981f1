// Which axes of its operands an expression lines up. Where axes have labels, those must agree.
#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <utility>

#include "expr/parse/syntax.hpp"

namespace transom::expr {

/// An operand, by its place among the names, and one of its axes.
using OperandAxis = std::pair<std::size_t, std::size_t>;
using AxisPairs = std::set<std::pair<OperandAxis, OperandAxis>>;

/// The different axes that meet in an elementwise operation or a matmul. `ranks` are those of the operands,
/// with 0 for a number, and `build_graph` has accepted the expression with them.
[[nodiscard]] AxisPairs paired_axes(Syntax const& syntax, std::span<std::size_t const> ranks);

}  // namespace transom::expr
