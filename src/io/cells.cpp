#include "io/cells.hpp"

#include <algorithm>
#include <array>

namespace transom::io {
namespace {

/// Of the quoted text that `text` starts with, in which "" is a quote. 0 if there is none, or it never ends.
std::size_t length_of_quotation(std::string_view text) {
  std::size_t length = 0;
  while (text.substr(length).starts_with('"')) {
    std::size_t const close = text.find('"', length + 1);
    if (close == text.npos) break;
    length = close + 1;
  }
  return length;
}

}  // namespace

Rows::Rows(std::string_view text, Dialect const& dialect, std::int64_t lines_before)
    : text_(text), dialect_(&dialect), number_(lines_before), next_feed_(text.find('\n')) {}

bool Rows::is_row(std::string_view line) const {
  std::string_view const filled = trimmed(line);
  if (!filled.empty()) return !dialect_->notation.starts_comment(filled);
  if (dialect_->blank_line_is_cell) return true;
  // Where an empty cell is a missing value, tabs alone are a row of them.
  return dialect_->delimiter == '\t' && contains(line, '\t') && dialect_->notation.is_missing("");
}

void Cells::skip_padding() {
  while (!rest_.empty() && is_padding(rest_.front())) rest_.remove_prefix(1);
}

/// After a comma or a semicolon a cell is due, so only a blank after the # makes it a comment. A tab may only
/// line a comment up, but must not make a missing value of it.
bool Cells::has_hash_as_cell() const {
  if (!rest_.starts_with('#') || dialect_->delimiter == ' ') return false;
  if (dialect_->delimiter == '\t' && !dialect_->notation.is_missing("")) return false;
  std::size_t const after = rest_.find_first_not_of('#');
  return after == rest_.npos || !is_padding(rest_[after]);
}

/// Up to the delimiter, or a comment. Inside a label, as in "C#" or "Item #1", a # is a letter.
std::size_t Cells::length_of_cell(std::size_t quoted) const {
  Notation const& notation = dialect_->notation;
  bool is_label = has_hash_as_cell();
  for (std::size_t length = quoted; length < rest_.size(); ++length) {
    if (is_delimiter(rest_[length])) return length;
    if (rest_[length] != '#' || is_label) continue;
    std::string_view const before = without_quotes(trimmed(rest_.substr(0, length)));
    // 1.#INF, from an old C library, must not be read as 1.
    bool const may_end = before.empty() || (rest_[length - 1] != '.' && notation.resembles_number(before));
    if (may_end && notation.starts_comment(rest_.substr(length))) return length;
    is_label = length > 0;
  }
  return rest_.size();
}

std::optional<std::string_view> Cells::next() {
  if (at_end_) return std::nullopt;
  skip_padding();
  std::size_t const length = length_of_cell(length_of_quotation(rest_));
  if (length == 0 && dialect_->delimiter == ' ' && !dialect_->blank_line_is_cell) return std::nullopt;
  std::string_view const cell = trimmed(rest_.substr(0, length));
  resume(rest_.substr(length));
  std::string_view const bare = without_quotes(cell);
  was_quoted_ = bare.size() != cell.size();
  return bare;
}

void Cells::resume(std::string_view rest) {
  rest_ = rest;
  if (dialect_->delimiter != ' ') skip_padding();
  at_end_ = rest_.empty() || !is_delimiter(rest_.front());
  rest_.remove_prefix(at_end_ ? rest_.size() : 1);
}

RowSummary summarize(std::string_view line, Dialect const& dialect) {
  RowSummary summary;
  for (Cells cells(line, dialect); auto const cell = cells.next();) {
    ++summary.cells;
    if (!cell->empty() || cells.was_quoted()) summary.filled = summary.cells;
  }
  return summary;
}

bool has_number(std::string_view line, Dialect const& dialect, std::int64_t skipped) {
  for (Cells cells(line, dialect); auto const cell = cells.next(); --skipped) {
    if (skipped <= 0 && dialect.notation.resembles_number(*cell)) return true;
  }
  return false;
}

bool has_number_anywhere(std::string_view line, TextOptions const& options) {
  // With the wrong delimiter a line is one cell, which can be as long as the file.
  constexpr std::size_t enough_bytes = 4096;
  line = line.substr(0, enough_bytes);
  auto const finds_number = [&](char delimiter) {
    return has_number(line, {delimiter, notation_of(options)});
  };
  return std::ranges::any_of(std::array{options.delimiter.value_or('\t'), ',', ';', ' '}, finds_number);
}

}  // namespace transom::io
