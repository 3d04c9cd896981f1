#include "io/table/decimal_mark.hpp"

#include "io/malformed.hpp"

namespace transom::io {

DecimalMark::DecimalMark(TextOptions const& options, Syntax syntax)
    : notation_(notation_of(options)),
      syntax_(syntax),
      is_settled_(options.decimal || options.thousands == '.' || options.thousands == ',' ||
                  syntax.separator == ' ') {}

char DecimalMark::look_at(std::span<Row const> rows, std::int64_t skipped) {
  for (Row const& row : rows) {
    if (is_settled_) break;
    Cells cells(row.text, syntax_);
    for (std::int64_t column = row.first_column; column < skipped; ++column) cells.next();
    bool const may_have_comma = syntax_.separator != ',' || row.has_quotes;
    if (!contains(cells.rest(), '.') && !(may_have_comma && contains(cells.rest(), ','))) continue;
    while (auto const found = is_settled_ ? std::nullopt : cells.next()) {
      std::string_view const cell = bare(*found);
      char const mark = contains(cell, ',') ? ',' : '.';
      if (!contains(cell, mark) || notation_.is_missing(cell) || !is_number(cell, mark)) continue;
      if (doubtful_.empty()) notation_.decimal = mark;
      // Semicolons go with decimal commas, and all else with points.
      is_settled_ = mark != notation_.decimal || (mark == ',') == (syntax_.separator == ';') ||
                    !has_thousands(cell, mark);
      if (!doubtful_.empty()) continue;
      doubtful_ = cell;
      line_ = row.line;
    }
  }
  return notation_.decimal;
}

void DecimalMark::finish() const {
  if (is_settled_ || doubtful_.empty()) return;
  malformed(
      "line {0}: '{1}' is ambiguous: its {2} is a decimal mark (--decimal {3}), or parts thousands "
      "(--thousands {3})",
      line_, excerpt(doubtful_), notation_.decimal == ',' ? "comma" : "point", notation_.decimal);
}

}  // namespace transom::io
