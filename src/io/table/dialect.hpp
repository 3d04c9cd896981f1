// How one text is written: what separates its cells, and which of its lines and cells are no part of the
// table. It is settled once, from the start of the text, and is the same whatever is then done with the
// cells.
#pragma once

#include <span>
#include <string>
#include "io/numbers/notation.hpp"
#include "io/table/cells.hpp"

namespace transom::io {

struct Dialect {
  Syntax syntax = {};
  Notation notation = {};
  std::int64_t next_line = 1;    ///< That of the first line that has not been consumed.
  std::int64_t first_line = 1;   ///< That of the first row. Titles and comments come before it.
  std::int64_t width = 0;        ///< 0 if the first row is too long to have been counted.
  std::int64_t usual_width = 0;  ///< It differs only in a ragged table, and may explain it.
  bool is_ragged = false;        ///< Rows may have any length.
  bool lacks_corner = false;     ///< The header has no cell above the rows' names, as R writes it.

  /// Begins a comment in any case.
  std::string comment = {};
  /// Begins one unless the line is a row, or is 0.
  char mark = '#';
  bool marks_rows = false;  ///< The first column holds text, so it may begin with the mark.
  bool is_numeric =
      false;  ///< All cells but labels are numbers, so the mark after the last begins a comment.
  bool ends_in_feeds = false;  ///< Its lines end in LF, so a lone CR need not end a comment.

  bool keeps_blank_lines = false;  ///< Each is a row.
  bool keeps_blank_top = false;    ///< Even before `first_line`.
  bool has_spare_cells = false;    ///< Empty cells beyond `width` are left out.
  enum class EmptyRows { kept, dropped_at_end, dropped };
  EmptyRows empty_rows = EmptyRows::kept;
  bool is_abridged = false;  ///< Some line before `next_line` was not blank.

  /// Whether it begins with the mark, and not with a value such as #N/A.
  [[nodiscard]] bool is_marked(std::string_view line) const;
  /// Whether a line that may be a comment splits as the rows do.
  [[nodiscard]] bool fits(std::string_view line) const;
  /// Whether a marked line below the first row is a row too.
  [[nodiscard]] bool is_row(std::string_view line) const;
  /// Without a comment that follows a number.
  [[nodiscard]] std::string_view without_comment(std::string_view row) const;
};

/// Whether a text's fractions follow a point or a comma. Its first such number decides for all, so that 1.234
/// and 1,5 are never both read. If every mark could as well part thousands, that is an error.
class DecimalMark {
 public:
  /// Where whitespace separates cells, it is a point unless the user says otherwise.
  DecimalMark(TextOptions const& options, Syntax syntax);

  /// The mark with which to read these rows, whose first `skipped` columns are no numbers.
  char look_at(std::span<Row const> rows, std::int64_t skipped);
  /// Throws `Malformed` if the whole text has left it in doubt.
  void finish() const;

 private:
  Notation notation_;
  Syntax syntax_;
  bool is_settled_;
  std::string doubtful_;
  std::int64_t line_ = 0;
};

}  // namespace transom::io
