#include "io/table/dialect.hpp"
#include <algorithm>
#include <utility>
#include "io/malformed.hpp"
#include "io/numbers/cell_kinds.hpp"

namespace transom::io {

bool Dialect::is_marked(std::string_view line) const {
  while (!line.empty() && is_blank(line.front()) && (syntax.splits_words || !syntax.separates(line.front())))
    line.remove_prefix(1);
  return mark != 0 && line.starts_with(mark) && !starts_with_spreadsheet_error(line) &&
         !notation.is_missing(*Cells(line, syntax).next());
}

bool Dialect::fits(std::string_view line) const {
  if (is_ragged) return false;
  std::string_view const filled = without_empty_end(line, syntax);
  if (syntax.splits_words && Cells(line, syntax).next().value_or("").find_first_not_of(mark) == line.npos)
    return false;
  std::string_view const last = filled.substr(start_of_last_cell(filled, syntax));
  // Its quotes may go on in the next line.
  if (!syntax.splits_words && syntax.has_quotes && last.starts_with('"') && !is_quoted(last)) return true;
  std::int64_t const cells = count_cells(line, syntax);
  return cells == width || (has_spare_cells && cells > width && count_cells(filled, syntax) <= width);
}

bool Dialect::is_row(std::string_view line) const {
  if (!fits(line)) return false;
  if (!syntax.splits_words && width > 1 && !trimmed(line).substr(1).starts_with(' ')) return true;
  std::string_view const last = bare(line.substr(start_of_last_cell(line, syntax)));
  return marks_rows && !(is_numeric && kind_of(last, notation) == CellKind::name);
}

std::string_view Dialect::without_comment(std::string_view row) const {
  std::int64_t quotes = 0;
  for (std::size_t at = 0, counted = 0; (at = row.find(mark, at)) != row.npos; ++at) {
    quotes += std::count(row.begin() + std::exchange(counted, at), row.begin() + at, '"');
    if (quotes % 2 != 0 || at == 0 || row[at - 1] == '.' || row[at - 1] == mark)
      continue;  // 1.#INF is a cell.
    std::string_view const before = without_empty_end(row.substr(0, at), syntax);
    std::string_view const rest = row.substr(at);
    // After a separator a cell is due, so it takes a blank to make a comment.
    std::size_t const words = rest.find_first_not_of(mark);
    bool const is_cell_due =
        !syntax.splits_words && contains(row.substr(before.size(), at - before.size()), syntax.separator);
    if (rest.size() > 1 && is_digit(rest[1]) && !is_ragged) continue;  // As in "12 #3 Main St".
    if (!is_marked(rest) || (is_cell_due && (words == rest.npos || rest[words] != ' '))) continue;
    std::string_view const near = before.substr(before.size() - std::min<std::size_t>(before.size(), 1024));
    CellKind const kind =
        kind_of(bare(near.substr(start_of_last_cell(near, {syntax.separator, false, syntax.splits_words}))),
                notation);
    if (kind == CellKind::number || kind == CellKind::missing) return before;
  }
  return row;
}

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
