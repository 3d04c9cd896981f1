// The arguments of a call that are not expressions: axes, `keepdims` and dtypes.
#pragma once

#include "expr/lexer.hpp"
#include "expr/syntax.hpp"
#include "expr/vocabulary.hpp"

namespace transom::expr {

/// Reads them into `call`, from after its arrays and their comma up to the closing parenthesis.
void parse_settings(Lexer& lexer, Word const& word, bool is_method, Syntax::Node& call);

}  // namespace transom::expr
