// Whether a table of numbers has a header and a column of labels.
#pragma once

#include "io/table/survey.hpp"

namespace transom::io {

struct FoundMargins {
  Margins margins;
  /// The first column is taken for labels only because it has no number, so every row must bear that out.
  bool rests_on_names = false;
  /// `--labels` takes its margins from what would otherwise be a bare table of numbers.
  bool takes_numbers = false;
};

/// Throws `Malformed` with both readings, and the option for each, unless one is certain.
FoundMargins find_margins(Survey const& survey, TextOptions const& options);

}  // namespace transom::io
