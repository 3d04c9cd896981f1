// The part of Python's syntax that a .npy header is written in. Nothing is evaluated: strings keep their
// quotes and escapes, so that a dtype's field names are written back exactly as they came.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace transom::io {

struct Literal {
  /// A `word` is a number, True, False or None.
  enum class Kind { word, string, tuple, list, dict };

  Kind kind = Kind::word;
  /// The source text, which must outlive this.
  std::string_view source;
  /// A dict's keys and values alternate.
  std::vector<Literal> items;
};

/// Throws `io_failure` unless `text` is one literal, with only whitespace around it.
Literal parse_literal(std::string_view text);

/// What is between a string's quotes, with its escapes as they are; empty for any other literal.
std::string_view unquoted(Literal const& literal);

/// Nothing unless it is a whole number that fits. Python 2 wrote some with a final L.
std::optional<std::int64_t> to_integer(Literal const& literal);

/// As Python 3 spaces it, and with no L after a number.
std::string to_python(Literal const& literal);

}  // namespace transom::io
