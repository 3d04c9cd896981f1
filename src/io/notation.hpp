// Which cells are numbers: the spellings that people and their programs use, whatever the dtype.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transom/dtype.hpp"

namespace transom::io {

/// U+2212, which numbers have when they are pasted from a PDF.
inline constexpr std::string_view minus_sign = "\u2212";

/// What the user says about numeric text. Whatever is left out is worked out from the text.
struct TextOptions {
  std::optional<DType> dtype = std::nullopt;
  /// A space stands for any run of spaces and tabs.
  std::optional<char> delimiter = std::nullopt;
  std::optional<char> decimal = std::nullopt;
  /// Spellings of a missing value, besides NA.
  std::vector<std::string> missing = {};
  std::optional<std::int64_t> skip_rows = std::nullopt;
  std::optional<std::int64_t> skip_columns = std::nullopt;
};

/// The parts of a number, each of them "nan", "inf" or digits with a decimal point, and perhaps with a sign.
struct Spelling {
  std::string real;
  /// Empty if it is written as a real number.
  std::string imaginary = {};
};

struct Notation {
  char decimal = '.';
  std::vector<std::string> missing = {};
  /// Whether True and False are 1 and 0.
  bool has_truth_values = false;

  /// Nothing if `cell` is no number. A missing value is NaN.
  [[nodiscard]] std::optional<Spelling> spelling_of(std::string_view cell) const;
  [[nodiscard]] bool is_missing(std::string_view cell) const;
  /// Whether a missing value is spelled as digits, such as -999.
  [[nodiscard]] bool has_numeric_missing_value() const;

  /// Whether `cell` is a number or a missing value, or was surely meant as numbers: 1,5 with the other
  /// decimal mark, 1,234.5 with its thousands set apart, or "1 2" with another separator. It is then no
  /// label.
  [[nodiscard]] bool resembles_number(std::string_view cell) const;

  /// A cell's or a line's `#` starts a comment, but a spreadsheet's #N/A or #DIV/0! is a cell.
  [[nodiscard]] bool starts_comment(std::string_view text) const;
};

Notation notation_of(TextOptions const& options);

/// Puts `letter` in place of every `old`.
void replace_all(std::string& text, std::string_view old, char letter);

/// Whether `cell` is a number with that decimal mark.
bool is_number(std::string_view cell, char decimal);

/// Whether it would be one without the commas, points, blanks or apostrophes between its thousands.
bool has_thousands_separators(std::string_view cell);

}  // namespace transom::io
