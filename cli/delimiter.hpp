// `--delimiter`, which overrides the guess at what separates a table's cells.
#pragma once

#include <string_view>

#include "io/format.hpp"

namespace transom::cli {

/// Reads one character, "tab" or "blanks", as an `io::Separator::letter`. Throws `UsageError`.
char parse_delimiter(std::string_view text);

/// With a note if another separator fits too.
char guess_delimiter(std::string_view table, io::Extension extension);

}  // namespace transom::cli
