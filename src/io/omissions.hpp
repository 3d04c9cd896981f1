// Comments and blank lines are left out in silence, unless they stand just where a row or a cell could.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/cells.hpp"
#include "io/malformed.hpp"
#include "io/margins.hpp"

namespace transom::io {

/// Whole lines of a file.
struct Passage {
  std::string_view text;
  std::int64_t lines_before = 0;
};

/// Notes the first comment in `passages` that splits like a row of `body`: "#1,5,6".
void note_comment_like_row(std::span<Passage const> passages, Body const& body, Dialect const& dialect,
                           Notify const& notify);

/// Notes if every row ends in a comment that could be a cell: "1 2 ####".
void note_comments_like_column(Body const& body, Dialect const& dialect, Notify const& notify);

/// In a single column, a blank line is how a spreadsheet writes an empty cell. Notes the first.
void note_gap_in_column(std::span<Passage const> passages, Body const& body, Dialect const& dialect,
                        Notify const& notify);

}  // namespace transom::io
