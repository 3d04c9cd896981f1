// A place in the text of an expression, and the error that points at it.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace transom::expr {

/// Byte offsets into the text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct Site {
  std::string_view operation;  ///< Begins the message.
  std::string_view text;       ///< If it is empty, there is only the message.
  Span span;

  [[nodiscard]] std::string_view spelling() const { return span.in(text); }

  /// Throws `invalid_argument`, with the line of the text and carets under the span.
  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values const&...> message, Values const&... values) const {
    fail_with(message, fmt::make_format_args(values...));
  }

 private:
  [[noreturn]] void fail_with(fmt::string_view message, fmt::format_args values) const;
};

struct Character {
  char32_t code;
  std::size_t bytes;  ///< 0 if the text does not begin with well-formed UTF-8.
};

[[nodiscard]] Character first_character(std::string_view text);

/// "; did you mean 'sqrt'?" if one of `known` is a slip of the fingers away from `name`, and else the list.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<std::string_view const> known);

}  // namespace transom::expr
