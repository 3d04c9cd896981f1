// Settles the dialect of a text from its start. Each separator gives a reading. One that makes a table wins,
// and of several, one that makes a table of numbers. Where two are left, the error gives both.
#pragma once

#include "io/table/reading.hpp"

namespace transom::io {

struct Survey {
  Dialect dialect;
  /// The first rows, with the corner that R leaves out. They last until the window is next filled.
  std::vector<SampleRow> rows = {};
  /// The first cell of a line that was skipped, or was a comment, but may have been the header.
  std::optional<std::string> corner_above = std::nullopt;
};

/// These consume the lines that `--skip-rows` skips, and throw `Malformed`.
Survey survey_table(TextWindow& window, TextOptions const& given);
/// For numbers whose line breaks carry no meaning.
Dialect survey_stream(TextWindow& window, TextOptions const& given);

}  // namespace transom::io
