// Which cells are numbers: the spellings that people and their programs use, whatever the dtype.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_options.hpp"

namespace transom::io {

/// U+2212, which numbers have when they are pasted from a PDF.
inline constexpr std::string_view minus_sign = "\u2212";

/// The parts of a number, each of them as C would write it, with no plus sign.
struct Spelling {
  std::string real;
  /// Empty if it is written as a real number.
  std::string imaginary = {};
};

/// Its functions take cells with no whitespace or quotes around them.
struct Notation {
  char decimal = '.';
  std::optional<char> thousands = std::nullopt;
  std::vector<std::string> missing = {};
  /// Whether True and False are 1 and 0.
  bool has_truth_values = false;

  /// Nothing if `cell` is no number. A missing value is NaN.
  [[nodiscard]] std::optional<Spelling> spelling_of(std::string_view cell) const;
  [[nodiscard]] bool is_missing(std::string_view cell) const;
  /// Whether a missing value is spelled as digits, such as -999.
  [[nodiscard]] bool has_numeric_missing_value() const;
};

Notation notation_of(TextOptions const& options);

/// Puts `letter` in place of every `old`.
void replace_all(std::string& text, std::string_view old, char letter);

/// Whether `cell` is a number with that decimal mark.
bool is_number(std::string_view cell, char decimal);

/// Whether `mark` parts the digits of `cell` into thousands, as the commas of -12,345,678.5 do.
bool has_thousands(std::string_view cell, char mark);

}  // namespace transom::io
