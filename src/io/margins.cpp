#include "io/margins.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include "io/near_numbers.hpp"
#include "io/separator.hpp"
#include "os/counted.hpp"

namespace transom::io {
namespace {

std::string_view first_cell(std::string_view row, Dialect const& dialect) {
  return Cells(row, dialect).next().value_or("");
}

/// As pandas and R write a header: nothing above the labels, and a name above each other column.
bool has_empty_corner(std::string_view header, std::string_view row, Dialect const& dialect) {
  if (header.empty() || !first_cell(header, dialect).empty() || first_cell(row, dialect).empty())
    return false;
  std::int64_t const names = summarize(header, dialect).filled;
  RowSummary const below = summarize(row, dialect);
  return names > 1 && below.filled <= names && names <= below.cells;
}

/// Where an empty cell is a missing value, an empty corner among numbers is one too, unless the others read
/// 0, 1, 2, as in a header by pandas.
bool has_missing_corner(std::string_view row, std::string_view below, Dialect const& dialect) {
  Notation const& notation = dialect.notation;
  if (!notation.is_missing("") || !notation.resembles_number(first_cell(below, dialect))) return false;
  bool counts = true;
  Cells cells(row, dialect);
  cells.next();
  for (std::int64_t column = 0; auto const cell = cells.next(); ++column) {
    if (!cell->empty() && !notation.resembles_number(*cell)) return false;
    counts &= *cell == std::to_string(column);
  }
  return !counts;
}

/// A row such as "1/2 1/3" is no header, though it cannot be read.
bool has_only_near_numbers(std::string_view row, Dialect const& dialect, std::int64_t skipped) {
  if (skipped == 0 && first_cell(row, dialect).empty()) return false;
  bool found = false;
  for (Cells cells(row, dialect); auto const cell = cells.next(); --skipped) {
    if (skipped > 0 || cell->empty()) continue;
    if (!is_near_number(*cell)) return false;
    found = true;
  }
  return found;
}

/// Moves `rows` past the titles and the header, and returns the last of them.
std::string_view skip_header(Rows& rows, Dialect const& dialect, TextOptions const& options,
                             Notify const& notify) {
  std::string_view header;
  std::int64_t first_line = 0;
  for (Rows ahead = rows; auto const row = ahead.next(); rows = ahead) {
    bool const has_numbers = has_number(*row, dialect, options.skip_columns.value_or(0));
    if (has_numbers) {
      auto const below = Rows(ahead).next();
      if (!below || !has_empty_corner(*row, *below, dialect)) break;
      if (has_missing_corner(*row, *below, dialect)) {
        notify(fmt::format(
            "taking line {0} as data whose first cell is missing; if it is a header, give --skip-rows {0}",
            ahead.number()));
        break;
      }
    } else if (has_only_near_numbers(*row, dialect, options.skip_columns.value_or(0)) ||
               (dialect.notation.is_missing("") &&
                row->find_first_not_of(std::string{dialect.delimiter, ' ', '"'}) == row->npos)) {
      break;
    }
    header = *row;
    if (first_line == 0) first_line = ahead.number();
    if (has_numbers) {
      rows = ahead;
      break;
    }
  }
  if (first_line == 0 || !Rows(rows).next()) return header;
  std::string const lines = first_line == rows.number()
                                ? fmt::format("line {}", first_line)
                                : fmt::format("lines {} to {}", first_line, rows.number());
  notify(fmt::format("skipping {} as a title or header: '{}'; if that is data, give --skip-rows 0", lines,
                     excerpt(trimmed(header))));
  return header;
}

/// R's `write.table` puts no cell above its row names, which are 1, 2, 3 unless it was given others. A title
/// can be one word shorter than the rows too, so only R's quotes settle it.
bool has_row_names_from_r(std::string_view header, std::string_view row, Dialect const& dialect,
                          Notify const& notify) {
  std::int64_t const names = summarize(header, dialect).filled;
  if (names == 0 || names + 1 != summarize(row, dialect).filled) return false;
  Cells cells(row, dialect);
  if (cells.next() && cells.was_quoted() && cells.next() && !cells.was_quoted()) return true;
  bool const is_one_number = dialect.delimiter == ',' && is_number(trimmed(row), ',');
  notify(fmt::format("the header is one cell shorter than its rows; if {}",
                     is_one_number ? "their commas are decimal marks, give --decimal ,"
                                   : "column 1 holds their names, as R writes them, give --skip-columns 1"));
  return false;
}

/// A line of tabs is a blank line, but one with just a row's tabs may have been a row.
void note_rows_of_tabs(Body const& body, Notify const& notify) {
  std::string const tabs(body.skipped_columns + body.columns - 1, '\t');
  if (tabs.empty()) return;
  Dialect const any;
  for (Rows rows(body.text, any, body.lines_before); auto const line = rows.next_line();) {
    if (*line != tabs) continue;
    return notify(fmt::format("skipping line {} as blank; if it is a row of missing values, give --na ''",
                              rows.number()));
  }
}

/// Empty cells at the ends of rows are only trailing separators, unless the header names their column. Where
/// they may be missing values, they are if another row fills the column, or if every row has it and the
/// header does not stop short of it.
std::int64_t width_of(std::string_view body, std::string_view header, Dialect const& dialect) {
  Rows rows(body, dialect);
  RowSummary const first = summarize(*rows.next(), dialect);
  RowSummary const names = summarize(header, dialect);
  std::int64_t width = std::max(first.filled, std::min(names.filled, first.cells));
  if (!dialect.notation.is_missing("")) return width;
  std::int64_t shortest = first.cells;
  while (auto const row = width < first.cells ? rows.next() : std::nullopt) {
    RowSummary const summary = summarize(*row, dialect);
    width = std::max(width, std::min(summary.filled, first.cells));
    shortest = std::min(shortest, summary.cells);
  }
  return !header.empty() && names.cells == width ? width : std::max(width, shortest);
}

/// Notes a header that names more columns than there are, or leaves several unnamed above pandas' index.
void note_odd_header(std::string_view header, Body const& body, Dialect const& dialect,
                     Notify const& notify) {
  std::int64_t const names = summarize(header, dialect).filled;
  std::int64_t const width = body.skipped_columns + body.columns;
  if (names == 0 || dialect.delimiter == ' ') return;
  if (names > width) {
    return notify(fmt::format(
        "the header has {}, but the rows have {} (separated by {}); see --delimiter and --decimal",
        counted(names, "cell"), width, name_of_separator(dialect.delimiter)));
  }
  std::int64_t unnamed = 0;
  for (Cells cells(header, dialect); cells.next() == "";) ++unnamed;
  if (names < width || unnamed <= std::max<std::int64_t>(body.skipped_columns, 1)) return;
  notify(fmt::format(
      "taking column {} as data, though it has no name; if the first {} are labels, give --skip-columns {}",
      body.skipped_columns + 1, unnamed, unnamed));
}

/// pandas numbers its columns from 0 when they have no names, and years make a header of numbers too.
void note_numbered_columns(Body const& body, Dialect const& dialect, Notify const& notify) {
  if (body.columns < (dialect.delimiter == ' ' ? 3 : 2)) return;
  Rows rows(body.text, dialect, body.lines_before);
  std::string_view const row = *rows.next();
  Cells cells(row, dialect);
  for (std::int64_t column = 0; column < body.skipped_columns; ++column) cells.next();
  std::string_view const start = Cells(cells).next().value_or("");
  int first = -1;
  std::from_chars(start.begin(), start.end(), first);
  if (first != 0 && !(first > 0 && body.skipped_columns > 0 && start.size() == 4)) return;

  for (std::int64_t column = 0; column < body.columns; ++column) {
    if (cells.next() != std::to_string(first + column)) return;
  }
  notify(fmt::format(
      "taking line {0} as data, though it reads {1}, {2}{3}; if it is a header, give --skip-rows {0}",
      rows.number(), first, first + 1, body.columns > 2 ? fmt::format(", {}", first + 2) : ""));
}

}  // namespace

bool drop_empty_rows(std::string_view& text, Dialect const& dialect) {
  char const delimiter = dialect.delimiter;
  if (is_blank(delimiter) || dialect.notation.is_missing("")) return false;
  std::size_t const last = text.find_last_not_of(std::string{delimiter, ' ', '\t', '\r', '\n'});
  std::size_t const end = last == text.npos ? 0 : text.find_first_of("\r\n", last);
  if (end == text.npos || !contains(text.substr(end), delimiter)) return false;
  text = text.substr(0, end);
  return true;
}

Body find_body(Rows rows, std::string_view last_skipped, Dialect const& dialect, TextOptions const& options,
               Notify const& notify) {
  Rows from_start = rows;
  std::string_view const header =
      options.skip_rows ? last_skipped : skip_header(rows, dialect, options, notify);
  Body body{.text = rows.rest(), .lines_before = rows.number()};
  rows = Rows(body.text, dialect, body.lines_before);
  auto const first = rows.next();
  if (!first) {
    if (header.empty() || options.skip_rows) malformed("it holds no numbers");
    if (options.skip_columns > 0) malformed("it holds no numbers after column {}", *options.skip_columns);
    std::string_view const cell = first_cell(*from_start.next(), dialect);
    malformed(
        "line {}, column 1: '{}' is not a number, and no line has one (separated by {}); see --delimiter",
        from_start.number(), excerpt(cell), name_of_separator(dialect.delimiter));
  }

  body.first_row = *first;
  body.first_line = rows.number();
  std::int64_t const width = width_of(body.text, header, dialect);
  if (options.skip_columns) {
    body.skipped_columns = *options.skip_columns;
  } else if (width > 1) {
    bool const has_corner = has_empty_corner(header, *first, dialect);
    std::string_view const label = first_cell(*first, dialect);
    body.labels_are_guessed = !has_corner && !dialect.notation.resembles_number(label) &&
                              !dialect.notation.is_missing(label) && !is_near_number(label);
    if (has_corner || body.labels_are_guessed || has_row_names_from_r(header, *first, dialect, notify)) {
      body.skipped_columns = 1;
    }
  }
  body.columns = width - body.skipped_columns;
  std::int64_t const names = summarize(header, dialect).filled;
  body.has_header = names > 0 && (names == width || names == width - 1);
  if (body.columns <= 0) malformed("it holds no numbers after column {}", body.skipped_columns);
  if (!options.skip_rows && !options.skip_columns) note_odd_header(header, body, dialect, notify);
  if (!options.skip_rows && !has_empty_corner(header, *first, dialect))
    note_numbered_columns(body, dialect, notify);
  if (dialect.delimiter == '\t' && !dialect.notation.is_missing("")) note_rows_of_tabs(body, notify);
  return body;
}

void note_labels(Body const& body, Dialect const& dialect, Notify const& notify) {
  notify(fmt::format("skipping column 1 as labels: '{}'; if it is data, give --skip-columns 0",
                     excerpt(first_cell(body.first_row, dialect))));
}

}  // namespace transom::io
