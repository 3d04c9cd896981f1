// What separates the cells of a table is worked out from its first lines. The hard cases are commas, which
// are also decimal marks, and tabs, which are also blanks.
#pragma once

#include <string_view>

#include "io/format.hpp"

namespace transom::io {

struct Separator {
  /// A tab, a semicolon, a comma, or a space, which stands for any run of spaces and tabs.
  char letter = ' ';
  /// Every line has a comma too, but they look like parts of numbers. That is a guess, and worth a note.
  bool has_decimal_commas = false;
};

/// `extension` settles what the text leaves open. A ragged table gets the separator that most lines have, so
/// that the error can name the line that differs.
Separator detect_separator(std::string_view text, Extension extension);

}  // namespace transom::io
