// A table of numbers with its labels, as people and their programs really save it.
#pragma once

#include "io/array.hpp"
#include "io/malformed.hpp"
#include "io/pieces.hpp"
#include "io/text_options.hpp"
#include "io/text_window.hpp"

namespace transom::io {

/// Always a matrix. Throws `Malformed` with the line and the column of the first cell that is wrong, however
/// many threads read it.
Array read_numeric_table(Source source, TextOptions const& options, Notify const& notify,
                         Budget const& budget = {});

}  // namespace transom::io
