// A table of numbers, a row a line, as people and their programs really save it.
#pragma once

#include <cstddef>
#include <string_view>

#include "io/array.hpp"
#include "io/format.hpp"
#include "io/malformed.hpp"
#include "io/notation.hpp"
#include "io/pieces.hpp"

namespace transom::io {

/// Always a matrix. `file` is in UTF-8, UTF-16 or any encoding that extends ASCII. Throws `Malformed` with
/// the line and the column of the first cell that is wrong, however many threads read it.
Array read_numeric_table(std::string_view file, Extension extension, TextOptions const& options,
                         Notify const& notify, std::size_t piece_bytes = default_piece_bytes);

}  // namespace transom::io
