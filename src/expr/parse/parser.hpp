// Parses the text of a program into its `Syntax`.
#pragma once

#include <initializer_list>
#include <string_view>

#include "expr/parse/syntax.hpp"

namespace transom::expr {

/// Throws `invalid_argument`, with a caret under the mistake.
[[nodiscard]] Syntax parse(std::string_view text);

/// Appends `text`, whose names stand for `nodes` in the order in which they first appear. Its value becomes
/// the result, and is returned.
int graft(Syntax& syntax, std::string_view text, std::initializer_list<int> nodes);

}  // namespace transom::expr
