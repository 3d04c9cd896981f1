// The lines of numeric text, and the cells of a line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/lines.hpp"
#include "io/notation.hpp"

namespace transom::io {

struct Dialect {
  /// A space stands for any run of spaces and tabs.
  char delimiter = ' ';
  Notation notation = {};
  /// In a single column, where an empty cell is a missing value.
  bool blank_line_is_cell = false;
};

/// The lines that are neither blank nor comments. Each ends in LF, CRLF or CR, in any mixture.
class Rows {
 public:
  /// `lines_before` is how many lines of the file come before `text`.
  Rows(std::string_view text, Dialect const& dialect, std::int64_t lines_before = 0);

  std::optional<std::string_view> next();
  /// Any line, if there is one.
  std::optional<std::string_view> next_line() {
    return at_ == text_.size() ? std::nullopt : std::optional(take_line());
  }

  /// Of the line that was given last, counting from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

 private:
  std::string_view take_line();
  [[nodiscard]] bool is_row(std::string_view line) const;

  std::string_view text_;
  Dialect const* dialect_;
  std::int64_t number_;
  std::size_t at_ = 0;
  /// Remembered, or else a text with no LF would be searched to its end for every line.
  std::size_t next_feed_;
};

// Inline, since a table of one column has a line for each number.
inline std::string_view Rows::take_line() {
  if (next_feed_ < at_) next_feed_ = text_.find('\n', at_);
  std::string_view line = text_.substr(at_, next_feed_ - at_);
  line = line.substr(0, line.find('\r'));
  at_ += line.size();
  at_ = std::min(at_ + (rest().starts_with("\r\n") ? 2 : 1), text_.size());
  ++number_;
  return line;
}

[[gnu::always_inline]] inline std::optional<std::string_view> Rows::next() {
  while (at_ != text_.size()) {
    std::string_view const line = take_line();
    bool const is_plain = !line.empty() && !is_blank(line.front()) && line.front() != '#';
    if (is_plain || is_row(line)) return line;
  }
  return std::nullopt;
}

/// A cell has neither the blanks around it nor its quotes. A comment at the end of the line is no cell.
class Cells {
 public:
  Cells(std::string_view line, Dialect const& dialect) : rest_(line), dialect_(&dialect) {}

  std::optional<std::string_view> next();
  /// Whether the cell that was given last had quotes.
  [[nodiscard]] bool was_quoted() const { return was_quoted_; }

  /// The text from the start of the next cell, for a reader that is faster by itself.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// Carries on after such a reader. `rest` starts just after a cell's last letter.
  void resume(std::string_view rest);

 private:
  [[nodiscard]] bool is_padding(char c) const {
    return c == ' ' || (c == '\t' && dialect_->delimiter != '\t');
  }
  [[nodiscard]] bool is_delimiter(char c) const {
    return dialect_->delimiter == ' ' ? is_blank(c) : c == dialect_->delimiter;
  }
  void skip_padding();
  [[nodiscard]] bool has_hash_as_cell() const;
  [[nodiscard]] std::size_t length_of_cell(std::size_t quoted) const;

  std::string_view rest_;
  Dialect const* dialect_;
  bool at_end_ = false;
  bool was_quoted_ = false;
};

struct RowSummary {
  std::int64_t cells = 0;
  /// Up to the last that is not empty.
  std::int64_t filled = 0;
};

RowSummary summarize(std::string_view line, Dialect const& dialect);

/// Whether a cell, after the first `skipped`, resembles a number.
bool has_number(std::string_view line, Dialect const& dialect, std::int64_t skipped = 0);

/// The same for the start of a line whose delimiter is not known yet.
bool has_number_anywhere(std::string_view line, TextOptions const& options);

/// `cell` without the double quotes around it, if it has them.
constexpr std::string_view without_quotes(std::string_view cell) {
  bool const is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

}  // namespace transom::io
