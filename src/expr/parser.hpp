#pragma once

#include <string_view>

#include "expr/syntax.hpp"

namespace transom::expr {

/// Throws `invalid_argument`, with a caret under the mistake.
[[nodiscard]] Syntax parse(std::string_view text);

}  // namespace transom::expr
