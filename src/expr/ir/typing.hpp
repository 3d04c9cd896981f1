#pragma once

#include <optional>
#include <string_view>

#include "expr/ir/graph.hpp"
#include "expr/parse/syntax.hpp"
#include "transom/operand.hpp"

namespace transom::expr {

/// Whether the cast goes down the order of bool, integer, real and complex. The dtype option never does.
[[nodiscard]] bool lowers_kind(DType from, DType to);

/// Binds the names to the operands, whose views are cast to `dtype` if there is one, and checks every type
/// and shape. `operation` begins the message of an error.
[[nodiscard]] Graph build_graph(Syntax const& syntax, Operands operands, std::optional<DType> dtype,
                                std::string_view operation);

}  // namespace transom::expr
