#pragma once

#include <string_view>
#include "expr/parse/lexer.hpp"
#include "expr/parse/syntax.hpp"
#include "expr/parse/vocabulary.hpp"

namespace transom::expr {

/// Throws `invalid_argument`, with a caret under the mistake.
[[nodiscard]] Syntax parse(std::string_view text);

// The arguments of a call that are not expressions: axes, `keepdims` and dtypes.

/// Reads them into `call`, from after its arrays and their comma up to the closing parenthesis.
void parse_settings(Lexer& lexer, Word const& word, bool is_method, Syntax::Node& call);

}  // namespace transom::expr
