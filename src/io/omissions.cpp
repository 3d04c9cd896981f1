#include "io/omissions.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

namespace transom::io {
namespace {

/// People put a blank after the # of a comment, and a spreadsheet puts none in a cell.
bool could_be_cell(std::string_view comment, Dialect const& dialect) {
  return comment.size() > 1 && comment.front() == '#' &&
         (!is_blank(comment[1]) || (comment[1] == '\t' && dialect.delimiter == '\t')) &&
         dialect.notation.starts_comment(comment);
}

/// Above the numbers, "#x,y" is a header.
bool could_be_row(std::string_view comment, Body const& body, Dialect const& dialect) {
  std::string row(comment);
  std::ranges::replace(row, '#', 'x');
  if (summarize(row, dialect).filled != body.skipped_columns + body.columns) return false;
  return comment.begin() > body.first_row.begin() || has_number(row, dialect) ||
         comment.find_first_not_of("#\t ") == comment.npos;
}

/// With its number.
template <class Predicate>
std::optional<std::pair<std::string_view, std::int64_t>> first_line_that(Predicate const& fits,
                                                                         std::span<Passage const> passages) {
  Dialect const any;
  for (Passage const& passage : passages) {
    for (Rows rows(passage.text, any, passage.lines_before); auto const line = rows.next_line();) {
      if (fits(trimmed(*line))) return std::pair(trimmed(*line), rows.number());
    }
  }
  return std::nullopt;
}

}  // namespace

void note_comment_like_row(std::span<Passage const> passages, Body const& body, Dialect const& dialect,
                           Notify const& notify) {
  auto const is_doubtful = [&](std::string_view line) {
    return could_be_cell(line, dialect) && could_be_row(line, body, dialect);
  };
  auto const found = first_line_that(is_doubtful, passages);
  if (!found) return;
  notify(
      fmt::format("skipping line {} and any like it as comments, though '{}' could be a row; if it is, give "
                  "its first cell to --na, or put that in quotes if it is a label",
                  found->second, excerpt(found->first)));
}

void note_comments_like_column(Body const& body, Dialect const& dialect, Notify const& notify) {
  std::string_view comment;
  for (Rows rows(body.text, dialect); auto const row = rows.next();) {
    if (!contains(*row, '#')) return;
    Cells cells(*row, dialect);
    for (std::int64_t column = 0; column < body.skipped_columns + body.columns; ++column) cells.next();
    comment = trimmed(cells.rest());
    if (!could_be_cell(comment, dialect)) return;
  }
  notify(
      fmt::format("skipping the end of every row as a comment, though '{}' could be a cell; if it marks a "
                  "missing value, give it to --na",
                  excerpt(comment)));
}

void note_gap_in_column(std::span<Passage const> passages, Body const& body, Dialect const& dialect,
                        Notify const& notify) {
  auto const found = first_line_that([](std::string_view line) { return line.empty(); }, passages);
  if (!found) return;
  auto const [blank, line] = *found;
  if (dialect.blank_line_is_cell) {
    notify(fmt::format("taking blank lines, such as line {}, as missing values", line));
  } else if (Rows({blank.begin(), body.text.end()}, dialect).next()) {
    notify(fmt::format("line {} is blank; if it is a missing value, give --na ''", line));
  }
}

}  // namespace transom::io
