// The rows of a text of any size, a batch at a time, without all that its dialect leaves out.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "io/malformed.hpp"
#include "io/table/dialect.hpp"
#include "io/text_window.hpp"

namespace transom::io {

/// Its functions throw `Malformed`, naming the line.
class RowReader {
 public:
  /// It holds at most `most_bytes` of text, unless a cell or a comment is longer. `notify` hears once of each
  /// kind of thing that is left out. If it `keeps_text`, a comment that adds no cell stays in its row's last.
  RowReader(TextWindow& window, Dialect dialect, Notify notify, std::size_t most_bytes,
            bool keeps_text = false);

  /// The rows in about `bytes` of text, and at least `least_rows` if they fit. They last until the next call,
  /// and there are none only at the end. A part of a row comes alone.
  std::span<Row const> next(std::size_t bytes, std::size_t least_rows);

  /// Calls `work`, while another thread finds the next batch if the budget allows.
  void read_ahead_during(std::function<void()> const& work);
  /// Fails if a whole row has not as many cells as the first. Any thread may call it.
  void check(Row const& row, std::int64_t cells) const {
    if (!row.is_part() && cells != dialect_.width && !dialect_.is_ragged) fail_ragged(row, cells);
  }

  [[nodiscard]] Dialect const& dialect() const { return dialect_; }
  /// The last that has been read.
  [[nodiscard]] std::int64_t last_line() const { return std::max<std::int64_t>(dialect_.next_line - 1, 1); }

 private:
  void find_batch();
  void find_rows(TextWindow::Text text, std::size_t most_rows);
  [[nodiscard]] bool is_comment(Row const& line, bool may_be_tail) const;
  void leave_out_comment(Row const& line);
  void check_octave(Row const& line);
  void add(Row row);
  void tidy(Row& row);
  bool take_part(std::string_view text);
  void check_cells(std::string_view row, std::int64_t line) const;
  void note(std::string_view what, std::int64_t line, std::string const& rest);
  [[noreturn]] void fail_ragged(Row const& row, std::int64_t cells) const;
  [[noreturn]] void fail_unfinished(std::string_view row, std::int64_t line, bool is_last) const;

  TextWindow& window_;
  Dialect dialect_;
  Notify notify_;
  std::size_t most_bytes_;
  bool keeps_text_;

  std::size_t batch_bytes_ = 0;
  std::vector<Row> given_;
  alignas(128) std::vector<Row> rows_;  ///< It grows while other threads read the members above.
  bool is_ahead_ = false;               ///< `rows_` are the batch after `given_`.
  std::exception_ptr failure_;  ///< It waits for the next batch, since one of these rows may be wrong too.
  std::size_t taken_ = 0;
  std::size_t longest_row_ = 0;
  std::int64_t column_ = 0;   ///< Where the next part of a row begins.
  bool needs_whole_ = false;  ///< What comes next cannot be judged in parts.
  bool has_row_ = false;
  bool has_sizes_ = false;  ///< The first row could be those of a stream.
  std::string header_;      ///< With its corner, if it lacked that.
  std::set<std::string_view> noted_;
  bool was_comment_ = false;
  bool follows_name_ = false;  ///< The last comment named one of Octave's variables.
  int variables_ = 0;
};

}  // namespace transom::io
