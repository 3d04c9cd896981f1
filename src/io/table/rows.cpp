#include "io/table/rows.hpp"

#include <algorithm>
#include <utility>

#include "cpu/threads/thread_pool.hpp"

#include "os/counted.hpp"
#include "transom/threads.hpp"

namespace transom::io {
namespace {

/// Whether \" stands for a quote in it: the row is not well-formed otherwise.
bool escapes_quotes(std::string_view row, Syntax syntax) {
  if (row.find("\\\"") == row.npos) return false;
  for (Cells cells(row, syntax); auto const cell = cells.next();) {
    if (contains(*cell, '"') && !is_quoted(*cell)) return true;
  }
  return false;
}

[[noreturn]] void fail_on_backslash(std::int64_t line) {
  malformed(
      "line {} has a backslash before a quote, which is not read; save it with its quotes doubled, as R's "
      "write.csv does",
      line);
}

}  // namespace

RowReader::RowReader(TextWindow& window, Dialect dialect, Notify notify, std::size_t most_bytes,
                     bool keeps_text)
    : window_(window),
      dialect_(std::move(dialect)),
      notify_(std::move(notify)),
      most_bytes_(std::max<std::size_t>(most_bytes, 256)),
      keeps_text_(keeps_text) {}

void RowReader::note(std::string_view what, std::int64_t line, std::string const& rest) {
  if (noted_.insert(what).second) notify_(fmt::format("leaving out {}, from line {}{}", what, line, rest));
}

bool RowReader::is_comment(Row const& line, bool may_be_tail) const {
  if (line.line == dialect_.first_line && dialect_.width > 0) return false;
  if (!dialect_.comment.empty() && line.text.starts_with(dialect_.comment)) return true;
  if (may_be_tail && !dialect_.is_ragged && !dialect_.fits(line.text)) return true;
  if (!dialect_.is_marked(line.text)) return false;
  if (line.line < dialect_.first_line) return true;
  return dialect_.width == 0 ? !dialect_.marks_rows || line.text.size() < cell_limit / 2
                             : !dialect_.is_row(line.text);
}

void RowReader::leave_out_comment(Row const& line) {
  if (line.text.size() >= cell_limit) fail_unfinished(line.text, line.line, false);
  // SciPy writes a comment with nothing in it.
  dialect_.is_abridged |= trimmed(line.text).size() > 1;
  if (dialect_.is_marked(line.text) && dialect_.comment.empty() && !dialect_.is_ragged)
    note("comments", line.line, fmt::format(": '{}'; --comment '' keeps them", excerpt(line.text)));
  check_octave(line);
}

/// Its comments say what the numbers mean.
void RowReader::check_octave(Row const& line) {
  bool const has_type =
      std::exchange(follows_name_, line.text.starts_with("# name: ")) && line.text.starts_with("# type: ");
  variables_ += has_type ? 1 : 0;
  bool const is_dense = (line.text.ends_with("matrix") || line.text.ends_with("scalar")) &&
                        line.text.find("sparse") == line.text.npos &&
                        line.text.find("diagonal") == line.text.npos &&
                        line.text.find("permutation") == line.text.npos;
  if (variables_ > 1 || (has_type && !is_dense) || (variables_ > 0 && line.text.starts_with("# ndims: "))) {
    malformed(
        "line {}: it is in Octave's text format, of which only one dense matrix is read; use save -ascii, or "
        "csvwrite",
        line.line);
  }
}

/// Takes off a comment and spare cells.
void RowReader::tidy(Row& row) {
  Syntax const syntax = dialect_.syntax;
  if (row.has_quotes && escapes_quotes(row.text, syntax)) fail_on_backslash(row.line);
  if (row.is_unfinished) return;
  if (dialect_.is_numeric && dialect_.mark != 0 && contains(row.text, dialect_.mark)) {
    std::string_view const kept = dialect_.without_comment(row.text);
    bool const is_in_cell = keeps_text_ && !syntax.splits_words &&
                            row.first_column + count_cells(row.text, syntax) == dialect_.width;
    if (kept.size() < row.text.size() && !is_in_cell &&
        row.first_column + count_cells(kept, syntax) >= dialect_.width) {
      std::string_view const comment = row.text.substr(row.text.find(dialect_.mark, kept.size()));
      leave_out_comment({comment, row.line});
      row.text = kept;
    }
  }
  if (!dialect_.has_spare_cells || syntax.splits_words || dialect_.width == 0) return;
  std::string_view const filled = without_empty_end(row.text, syntax);
  if (!contains(row.text.substr(filled.size()), syntax.separator)) return;
  for (std::int64_t spare = row.first_column + count_cells(row.text, syntax) - dialect_.width; spare > 0;
       --spare) {
    std::size_t const last = row.text.rfind(syntax.separator);
    if (last == row.text.npos || last < filled.size()) break;
    row.text = row.text.substr(0, last);
    note("empty cells at the ends of rows", row.line, "; --na '' keeps a column of them");
  }
}

void RowReader::add(Row row) {
  Syntax const syntax = dialect_.syntax;
  if (row.text.size() >= cell_limit) check_cells(row.text, row.line);
  if (!std::exchange(has_row_, true)) {
    has_sizes_ = row.text.size() < 24 && count_cells(row.text, syntax) < 3 &&
                 row.text.find_first_not_of("0123456789 \t") == row.text.npos;
    dialect_.first_line = row.line;
    if (dialect_.lacks_corner) {
      header_ = syntax.splits_words ? "\"\" " : std::string{syntax.separator, syntax.padding}.c_str();
      row.text = header_ += row.text;
      row.has_quotes = syntax.has_quotes;
    }
  }
  tidy(row);
  if (row.is_part() || (dialect_.width == 0 && !dialect_.is_ragged)) {
    std::int64_t const cells = row.first_column + count_cells(row.text, syntax);
    column_ = row.is_unfinished ? cells : 0;
    if (dialect_.width == 0 && !dialect_.is_ragged && !row.is_unfinished) dialect_.width = cells;
    bool const is_wrong =
        row.is_unfinished ? dialect_.width > 0 && cells > dialect_.width : cells != dialect_.width;
    if (is_wrong && !dialect_.is_ragged) fail_ragged(row, cells);
  }
  longest_row_ = std::max(longest_row_, row.text.size());
  rows_.push_back(row);
}

void RowReader::find_rows(TextWindow::Text text, std::size_t most_rows) {
  using enum Dialect::EmptyRows;
  Syntax const syntax = dialect_.syntax;
  RowScanner scanner(text.bytes, text.is_last, syntax, dialect_.next_line);
  std::string const fillers{syntax.separator, ' ', '\t', '\r', '\n'};
  std::size_t const end = text.bytes.find_last_not_of(fillers) + 1;
  bool const has_comments = (dialect_.mark != 0 && contains(text.bytes, dialect_.mark)) ||
                            (!dialect_.comment.empty() && contains(text.bytes, dialect_.comment[0]));
  needs_whole_ = false;
  for (bool ends_part = false; !ends_part && rows_.size() < most_rows; scanner.pass()) {
    if (!has_comments && !was_comment_ && column_ == 0 && longest_row_ < cell_limit)
      scanner.take_plain(rows_, most_rows - 1, longest_row_);
    std::string_view const rest = scanner.rest();
    ends_part = column_ > 0;
    if (rest.empty() && !(ends_part && text.is_last)) break;
    char const first = ends_part ? 'x' : rest.front();
    bool const may_be_tail = was_comment_ && dialect_.ends_in_feeds && scanner.follows_lone_return();
    bool const is_above = scanner.line() < dialect_.first_line && !ends_part;
    if (is_above || may_be_tail ||
        (!ends_part && (first == dialect_.mark || is_blank(first) || dialect_.comment.starts_with(first)))) {
      auto const line = scanner.peek(false);
      bool const is_named = !dialect_.comment.empty() && rest.starts_with(dialect_.comment);
      if (!line) {
        bool const is_long_row = rest.size() >= cell_limit && dialect_.marks_rows && !syntax.splits_words &&
                                 contains(rest, syntax.separator) && !is_blank(rest[1]);
        needs_whole_ = is_above || may_be_tail || is_named || rest.size() < dialect_.comment.size() ||
                       (dialect_.is_marked(rest) && !is_long_row);
        break;
      }
      if (is_comment(*line, may_be_tail)) {
        // The next batch could not see how it ended.
        needs_whole_ = !text.is_last && !contains(rest, '\n') && dialect_.ends_in_feeds;
        if (needs_whole_) break;
        was_comment_ = true;
        leave_out_comment(*line);
        continue;
      }
      if (is_above && !(dialect_.keeps_blank_top && trimmed(line->text).empty())) {
        dialect_.is_abridged |= !trimmed(line->text).empty();
        if (!trimmed(line->text).empty())
          note("a title", line->line, fmt::format(": '{}'", excerpt(line->text)));
        continue;
      }
    }
    was_comment_ = false;
    auto row = scanner.peek(true);
    if (!row && text.is_last) fail_unfinished(rest, scanner.line(), true);
    if (!row) break;
    row->first_column = column_;
    if (!ends_part && (is_blank(first) || is_line_break(first) || first == syntax.separator) &&
        without_empty_end(row->text, syntax).empty()) {
      bool const is_blank_line = count_cells(row->text, syntax) < 2;
      bool const is_at_end = text.bytes.size() - rest.size() >= end && dialect_.empty_rows == dropped_at_end;
      if (is_blank_line && !dialect_.keeps_blank_lines) continue;
      needs_whole_ = is_at_end && !text.is_last;
      if (needs_whole_) break;
      if (is_at_end || dialect_.empty_rows == dropped) {
        if (!is_blank_line || !is_at_end) note("empty rows", row->line, "; --na '' keeps them");
        continue;
      }
    }
    add(*row);
  }
  taken_ = text.bytes.size() - scanner.rest().size();
  dialect_.next_line = scanner.line();
}

/// Of a row that goes on after `text`. False if its first cell does.
bool RowReader::take_part(std::string_view text) {
  Syntax const syntax = dialect_.syntax;
  // The last part must show the number before a comment.
  std::size_t const kept =
      dialect_.is_numeric && dialect_.mark != 0 ? dialect_.without_comment(text).size() : text.size();
  taken_ = start_of_last_cell(text.substr(0, std::min(kept, text.size() - 40)), syntax);
  if (taken_ == 0) return false;
  std::string_view const part =
      text.substr(0, syntax.splits_words ? taken_ : text.rfind(syntax.separator, taken_ - 1));
  if (!syntax.splits_words || !trimmed(part).empty())
    add({part, dialect_.next_line, column_, syntax.has_quotes && contains(part, '"'), true});
  dialect_.next_line += line_ends_in(part);
  return true;
}

void RowReader::check_cells(std::string_view row, std::int64_t line) const {
  while (row.size() >= cell_limit) {
    std::size_t const last = start_of_last_cell(row.substr(0, cell_limit), dialect_.syntax);
    if (last == 0) fail_unfinished(row, line, false);
    row.remove_prefix(last);
  }
}

std::span<Row const> RowReader::next(std::size_t bytes, std::size_t least_rows) {
  batch_bytes_ = std::clamp<std::size_t>(std::max(bytes, least_rows * longest_row_), 64, most_bytes_);
  if (!std::exchange(is_ahead_, false)) find_batch();
  if (failure_ && rows_.empty()) std::rethrow_exception(failure_);
  std::swap(given_, rows_);
  return given_;
}

void RowReader::read_ahead_during(std::function<void()> const& work) {
  if (is_ahead_ || num_threads() == 1 || 2 * batch_bytes_ > most_bytes_ || given_.empty() ||
      given_[0].is_part())
    return work();
  is_ahead_ = true;
  cpu::parallel_for(2, 2, [&](std::int64_t task) {
    if (task == 0) return work();
    try {
      find_batch();
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void RowReader::find_batch() {
  std::size_t bytes = batch_bytes_;
  // Short rows would take many times the memory of their text. If that limits them, less text is enough.
  std::size_t const most_rows = std::max<std::size_t>(bytes / (4 * sizeof(Row)), 16);
  if (given_.size() >= most_rows) bytes = std::min(bytes, taken_ + taken_ / 4 + 64);
  rows_.clear();
  if (failure_) return;
  window_.consume(std::exchange(taken_, 0));
  if (is_ahead_) window_.keep_views();
  while (true) {
    window_.consume(std::exchange(taken_, 0));
    TextWindow::Text const text = window_.fill(bytes);
    try {
      find_rows(text, most_rows);
    } catch (Malformed const&) {
      if (rows_.empty()) throw;
      failure_ = std::current_exception();
    }
    if (!rows_.empty() || text.is_last) return;
    if (taken_ != 0) continue;
    if (needs_whole_ && bytes >= cell_limit) fail_unfinished(text.bytes, dialect_.next_line, false);
    if (!needs_whole_ && bytes >= most_bytes_ && take_part(text.bytes)) {
      if (!rows_.empty()) return;
      continue;
    }
    check_cells(text.bytes, dialect_.next_line);
    if (bytes > std::max(most_bytes_, cell_limit)) fail_unfinished(text.bytes, dialect_.next_line, false);
    std::size_t const stop = bytes < most_bytes_ ? most_bytes_ : cell_limit + 64;
    bytes = std::min(2 * bytes, stop);
  }
}

void RowReader::fail_unfinished(std::string_view row, std::int64_t line, bool is_last) const {
  Syntax const syntax = dialect_.syntax;
  std::string_view const top = row.substr(0, cell_limit);
  std::size_t const start = start_of_last_cell(top, syntax);
  std::string_view const cell = trimmed(top.substr(start));
  if (!syntax.has_quotes || !cell.starts_with('"') || dialect_.is_marked(top)) {
    malformed("line {}: a cell, a comment or a run of empty rows is 16 MiB or more, which is the limit",
              line);
  }
  if (escapes_quotes(top, syntax)) fail_on_backslash(line);
  malformed("line {}: the cell '{}' opens a quote and does not close it{}",
            line + line_ends_in(top.substr(0, start)), excerpt(cell.substr(0, cell.find_first_of("\r\n"))),
            is_last ? "" : " within 16 MiB");
}

void RowReader::fail_ragged(Row const& row, std::int64_t cells) const {
  Syntax const syntax = dialect_.syntax;
  std::string advice;
  if (has_sizes_) advice += "; if that holds sizes, give them to --read, as in 'm n A[m,n]'";
  if (dialect_.lacks_corner) advice += "; that counts the corner cell that its header lacks";
  if (cells == dialect_.usual_width && cells > dialect_.width && row.line < dialect_.first_line + 12) {
    if (cells == dialect_.width + 1)
      advice += "; if that is a header one cell shorter than its rows, give --row-names";
    advice += fmt::format("; if there is a title above the table, give --skip-rows {}", row.line - 1);
  }
  if (contains(row.text, '#'))
    advice += "; if # begins a comment, put a blank after it, or give --comment '#'";
  if (!syntax.has_quotes && contains(row.text, '"'))
    advice += "; if quoted cells hold tabs or line breaks, give --quotes";
  if (syntax.separator == '\t' && count_cells(row.text, {}) == dialect_.width)
    advice += "; if the tabs only line the columns up, give --delimiter blanks";
  if (syntax.separator == ',' && std::max(cells, dialect_.width) == 2)
    advice += "; if the commas are decimal marks, give --decimal ,";
  if (dialect_.has_spare_cells && cells > dialect_.width)
    advice += "; --na '' keeps the empty cells that end the first rows";
  if (keeps_text_) advice += "; --fill TEXT lengthens short rows";
  malformed("line {} has {}{}, but line {} has {} (separated by {}){}", row.line,
            row.is_unfinished ? "over " : "", counted(cells, "cell"), dialect_.first_line, dialect_.width,
            name_of_separator(syntax.separator), advice);
}

}  // namespace transom::io
