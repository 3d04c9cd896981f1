// Cuts the text of an expression into Python's tokens, one at a time, so that a limit stops the work at once.
// Numbers are spelt as in Python: 12, 1_000, 0xff, 0o17, 0b101, 1.5, .5, 1e-3, 2j.
#pragma once

#include <string_view>
#include "expr/parse/number.hpp"
#include "expr/parse/site.hpp"

namespace transom::expr {

struct Token {
  enum class Kind { name, number, string, symbol, line_break, end };

  Kind kind = Kind::end;
  Span span;
  std::string_view spelling;
  Number number;
};

class Lexer {
 public:
  /// A line break outside brackets is a token only in a text that assigns.
  explicit Lexer(std::string_view text);

  [[nodiscard]] Token const& next() const { return next_; }
  [[nodiscard]] bool at(std::string_view spelling) const { return next_.spelling == spelling; }
  /// Whether the token after the next is spelt so.
  [[nodiscard]] bool then(std::string_view spelling) const {
    return scan(next_.span.end).spelling == spelling;
  }
  /// The end of the last token taken.
  [[nodiscard]] std::size_t position() const { return position_; }

  Span take();
  bool take_if(std::string_view spelling);

  [[nodiscard]] Site site(Span span) const { return {"expression", text_, span}; }
  [[nodiscard]] Site here() const { return site(next_.span); }
  /// Says that the next token is not what was `wanted`, and what may have been meant.
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

 private:
  [[nodiscard]] Token scan(std::size_t from) const;

  std::string_view text_;
  bool has_statements_;
  int open_brackets_ = 0;
  std::size_t position_ = 0;
  Token next_;
};

/// An ASCII letter, a digit or an underscore, whatever the locale.
[[nodiscard]] bool is_word_character(char character);

/// The bytes of the number that `text` begins with, or 0. Letters that are stuck to it count, so that
/// `literal_value` refuses the whole of "2x".
[[nodiscard]] std::size_t literal_size(std::string_view text);

/// Of the number that is spelt at `site`.
[[nodiscard]] Number literal_value(Site const& site);

}  // namespace transom::expr
