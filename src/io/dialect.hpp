// The delimiter and the decimal mark of numeric text. Knowing that the cells are numbers makes this a simpler
// question than it is for any table, and lets titles and comments stay out of it.
#pragma once

#include <optional>
#include <string_view>

#include "io/cells.hpp"
#include "io/format.hpp"
#include "io/malformed.hpp"
#include "io/margins.hpp"

namespace transom::io {

/// The delimiter that Excel's "sep=;" names, if that is all of `line`.
std::optional<char> declared_delimiter(std::string_view line);

/// The first of tab, semicolon and comma that sets a number apart in half of the first rows; else blanks.
char guess_delimiter(std::string_view text, Extension extension, TextOptions const& options,
                     Notify const& notify);

/// A comma is decimal only beside semicolons or tabs. Then the first number with a fraction decides for all,
/// so that 1.234 and 1,5 are never both read. Each row's first `skipped` cells have no say.
char guess_decimal_mark(std::string_view rows, Dialect const& dialect, std::int64_t skipped);

/// Notes commas that may mean something other than what `dialect` takes them for.
void note_doubtful_commas(Body const& body, Dialect const& dialect, Notify const& notify);

/// The same for the start of a stream that commas separate, as in "1,000 2,000".
void note_commas_inside_words(std::string_view start, Notify const& notify);

/// Notes if every decimal mark could separate thousands: a comma beside tabs, or a point beside semicolons.
void note_possible_thousands(std::string_view rows, Dialect const& dialect, std::int64_t skipped,
                             Notify const& notify);

}  // namespace transom::io
