// The tokeniser: where the rows of a text end, and where the cells of a row do. Text transposes, tables of
// numbers, streams and Matrix Market all use it. A cell comes out as it was written, with its whitespace and
// quotes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/lines.hpp"

namespace transom::io {

/// A cell or a comment must be shorter.
inline constexpr std::size_t cell_limit = std::size_t{1} << 24;

struct Syntax {
  /// A space stands for any run of spaces and tabs.
  char separator = ' ';
  /// A cell that begins with a quote runs to the next one that is not doubled.
  bool has_quotes = true;
  /// Whitespace separates cells too, as in a stream.
  bool splits_words = separator == ' ';
  /// The blank that belongs to each separator in "1, 2, 3", or 0.
  char padding = 0;

  [[nodiscard]] bool separates(char c) const { return c == separator || (splits_words && is_blank(c)); }
};

/// A row that is longer than the memory for it comes in parts, each of whole cells.
struct Row {
  std::string_view text;  ///< Without its line end.
  std::int64_t line;      ///< On which it begins, from 1.
  std::int64_t first_column = 0;
  bool has_quotes = false;
  bool is_unfinished = false;

  [[nodiscard]] bool is_part() const { return first_column > 0 || is_unfinished; }
};

/// Lines end in LF, CRLF or CR, in any mixture.
class RowScanner {
 public:
  RowScanner(std::string_view text, bool is_last, Syntax syntax, std::int64_t line);

  /// The next line, or if `as_row` the next row, in which a line break between quotes ends nothing. It is
  /// nothing if it may go on after the text, or leaves a quote open.
  std::optional<Row> peek(bool as_row);
  /// Appends the next rows, up to `most` in all, for as long as they need no care: they have no quote, end in
  /// a letter of a cell, and are at most `longest`. Short rows would otherwise spend most of their time on
  /// checks.
  void take_plain(std::vector<Row>& rows, std::size_t most, std::size_t longest);
  /// Moves past what `peek` gave last.
  void pass() {
    at_ = next_;
    line_ += lines_;
  }

  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] bool follows_lone_return() const { return at_ > 0 && text_[at_ - 1] == '\r'; }

 private:
  /// Remembers where a letter comes next, so that the text is searched for it only once however rare it is.
  std::size_t upcoming(std::size_t& known, char letter, std::size_t from) const {
    return known < from ? known = text_.find(letter, from) : known;
  }
  std::size_t line_end(std::size_t from) {
    return std::min(upcoming(feed_, '\n', from), upcoming(return_, '\r', from));
  }

  std::string_view text_;
  bool is_last_;
  Syntax syntax_;
  std::int64_t line_;
  std::size_t feed_;
  std::size_t return_;
  std::size_t quote_;
  std::size_t at_ = 0;
  std::size_t next_ = 0;
  std::int64_t lines_ = 0;
};

class Cells {
 public:
  Cells(std::string_view row, Syntax syntax) : rest_(row), syntax_(syntax) {}

  std::optional<std::string_view> next();

  /// The text from the start of the next cell, for a reader that is faster by itself.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// Carries on after such a reader. `rest` starts just after a cell.
  void resume(std::string_view rest);
  [[nodiscard]] bool at_end() const { return at_end_; }
  [[nodiscard]] Syntax syntax() const { return syntax_; }

 private:
  std::string_view rest_;
  Syntax syntax_;
  bool at_end_ = false;
};

std::int64_t count_cells(std::string_view row, Syntax syntax);
/// Where the last cell begins, in the start of a row that may go on.
std::size_t start_of_last_cell(std::string_view row, Syntax syntax);
std::int64_t line_ends_in(std::string_view text);
/// Without the separators and whitespace that end it.
std::string_view without_empty_end(std::string_view row, Syntax syntax);

/// Whether a pair of quotes holds all of it, but for whitespace.
bool is_quoted(std::string_view cell);
/// Without the whitespace and the quotes around it.
std::string_view bare(std::string_view cell);
/// Appends the cell as it is, or in quotes if it could not otherwise stand between such separators.
void append_cell(std::string& text, std::string_view cell, char separator);

/// For messages: "commas", "blanks" or "'|'".
std::string name_of_separator(char letter);

}  // namespace transom::io
