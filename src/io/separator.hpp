// What separates the cells of a table is worked out from its first lines. The hard cases are commas, which
// are also decimal marks, and tabs, which are also blanks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/format.hpp"

namespace transom::io {

struct Separator {
  /// A space stands for any run of spaces and tabs.
  char letter = ' ';
  /// Another that makes a table of the text too. Then `letter` may be the wrong one, which is worth a note.
  std::optional<char> rival;
};

/// A .tsv is split on tabs, and a .csv on commas if they fit. A ragged table gets the separator that most
/// lines have, so that the error can name the line that differs. Throws `io_failure` for a table drawn with
/// bars.
Separator detect_separator(std::string_view text, Extension extension);

/// For messages: "commas", "blanks" or "'|'".
std::string name_of_separator(char letter);

}  // namespace transom::io
