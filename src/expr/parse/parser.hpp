// Parses the text of an expression into its `Syntax`.
#pragma once

#include <string_view>
#include "expr/parse/lexer.hpp"
#include "expr/parse/syntax.hpp"
#include "expr/parse/vocabulary.hpp"

namespace transom::expr {

/// Throws `invalid_argument`, with a caret under the mistake.
[[nodiscard]] Syntax parse(std::string_view text);

/// Reads the arguments that are not expressions (axes, `keepdims` and dtypes) into `call`, from after its
/// arrays and their comma up to the closing parenthesis.
void parse_settings(Lexer& lexer, Word const& word, bool is_method, Syntax::Node& call);

}  // namespace transom::expr
