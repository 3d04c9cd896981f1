#include "io/table/cells.hpp"

#include <algorithm>

namespace transom::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Just after the quote that closes the one at `open`. A doubled quote closes nothing.
std::size_t end_of_quotes(std::string_view text, std::size_t open) {
  for (std::size_t at = open + 1; (at = text.find('"', at)) != nowhere; at += 2) {
    if (at + 1 == text.size() || text[at + 1] != '"') return at + 1;
  }
  return nowhere;
}

/// Python's `csv` module writes CR CR LF on Windows, and means one line end.
std::size_t past_line_end(std::string_view text, std::size_t at, bool is_last) {
  constexpr std::size_t most_returns = 4;
  std::size_t after = at;
  while (after < text.size() && after - at < most_returns && text[after] == '\r') ++after;
  if (after == text.size()) return is_last ? at + 1 : nowhere;
  return text[after] == '\n' ? after + 1 : at + 1;
}

bool is_padding(char c, Syntax syntax) { return is_blank(c) && !syntax.separates(c); }

}  // namespace

RowScanner::RowScanner(std::string_view text, bool is_last, Syntax syntax, std::int64_t line)
    : text_(text),
      is_last_(is_last),
      syntax_(syntax),
      line_(line),
      feed_(text.find('\n')),
      return_(text.find('\r')),
      quote_(syntax.has_quotes ? text.find('"') : nowhere) {}

void RowScanner::take_plain(std::vector<Row>& rows, std::size_t most, std::size_t longest) {
  std::size_t const stop = upcoming(quote_, '"', at_);
  for (; rows.size() < most && upcoming(feed_, '\n', at_) < stop; at_ = feed_ + 1) {
    std::size_t const end = line_end(at_);
    auto const is_in_cell = [&](char c) { return !is_blank(c) && c != syntax_.separator; };
    if (end + 1 < feed_ || end - at_ - 1 >= longest || !is_in_cell(text_[end - 1])) break;
    rows.push_back({{text_.data() + at_, end - at_}, line_++});
  }
}

std::optional<Row> RowScanner::peek(bool as_row) {
  Row row{.text = {}, .line = line_};
  std::size_t at = at_;
  lines_ = 1;
  while (as_row && upcoming(quote_, '"', at) < line_end(at)) {
    std::size_t const open = quote_;
    std::size_t before = open;
    while (before > at_ && is_padding(text_[before - 1], syntax_)) --before;
    at = open + 1;
    if (before > at_ && !syntax_.separates(text_[before - 1])) continue;  // Inside a cell it is a letter.
    std::size_t const end = line_end(at);
    at = end_of_quotes(text_, open);
    if (at == nowhere) return std::nullopt;
    if (end < at) lines_ += line_ends_in(text_.substr(open, at - open));
    row.has_quotes = true;
  }
  std::size_t const end = line_end(at);
  next_ = end != nowhere ? past_line_end(text_, end, is_last_) : is_last_ ? text_.size() : nowhere;
  if (next_ == nowhere) return std::nullopt;
  row.text = text_.substr(at_, end - at_);
  return row;
}

std::optional<std::string_view> Cells::next() {
  while (syntax_.splits_words && !rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  if (at_end_ || (syntax_.splits_words && rest_.empty())) return std::nullopt;
  std::size_t end = 0;
  while (end < rest_.size() && is_padding(rest_[end], syntax_)) ++end;
  if (syntax_.has_quotes && end < rest_.size() && rest_[end] == '"')
    end = std::min(end_of_quotes(rest_, end), rest_.size());
  while (end < rest_.size() && !syntax_.separates(rest_[end])) ++end;
  std::string_view const cell = rest_.substr(0, end);
  resume(rest_.substr(end));
  return cell;
}

void Cells::resume(std::string_view rest) {
  while (!rest.empty() && is_blank(rest.front()) &&
         (syntax_.splits_words || rest.front() != syntax_.separator))
    rest.remove_prefix(1);
  // Among words, separators at the end of a line hold no cell.
  if (syntax_.splits_words && rest.starts_with(syntax_.separator) && without_empty_end(rest, syntax_).empty())
    rest.remove_prefix(rest.size());
  at_end_ = rest.empty();
  if (rest.starts_with(syntax_.separator)) rest.remove_prefix(1);
  if (syntax_.padding != 0 && rest.starts_with(syntax_.padding)) rest.remove_prefix(1);
  rest_ = rest;
}

std::int64_t count_cells(std::string_view row, Syntax syntax) {
  bool const has_quotes = syntax.has_quotes && contains(row, '"');
  if (!syntax.splits_words && !has_quotes) return 1 + std::ranges::count(row, syntax.separator);
  std::int64_t count = 0;
  if (syntax.separator == ' ' && !has_quotes) {
    for (std::size_t at = 1; at < row.size(); ++at)
      count += is_blank(row[at - 1]) > is_blank(row[at]) ? 1 : 0;
    return count + (row.empty() || is_blank(row[0]) ? 0 : 1);
  }
  for (Cells cells(row, syntax); cells.next();) ++count;
  return count;
}

std::size_t start_of_last_cell(std::string_view row, Syntax syntax) {
  std::size_t start = 0;
  if (syntax.has_quotes && contains(row, '"')) {
    for (Cells cells(row, syntax); auto const cell = cells.next();) start = cell->begin() - row.begin();
  } else {
    start = syntax.splits_words ? without_empty_end(row, syntax).size() : row.size();
    while (start > 0 && !syntax.separates(row[start - 1])) --start;
    if (start > 0 && start < row.size() && syntax.padding != 0 && row[start] == syntax.padding) ++start;
  }
  bool const has_only_whitespace_left = start == 0 && syntax.splits_words && !row.empty() &&
                                        is_blank(row.back()) && !trimmed(row).starts_with('"');
  return has_only_whitespace_left ? row.size() : start;
}

std::int64_t line_ends_in(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_line_break(text[at])) continue;
    at = past_line_end(text, at, true) - 1;
    ++count;
  }
  return count;
}

std::string_view without_empty_end(std::string_view row, Syntax syntax) {
  while (!row.empty() && (is_blank(row.back()) || row.back() == syntax.separator)) row.remove_suffix(1);
  return row;
}

bool is_quoted(std::string_view cell) {
  cell = trimmed(cell);
  return cell.starts_with('"') && end_of_quotes(cell, 0) == cell.size();
}

std::string_view bare(std::string_view cell) {
  cell = trimmed(cell);
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

void append_cell(std::string& text, std::string_view cell, char separator) {
  Syntax const syntax{separator};
  bool const is_safe =
      std::ranges::none_of(cell, [&](char c) { return syntax.separates(c) || is_line_break(c); }) &&
      !trimmed(cell).starts_with('"') && !(cell.empty() && syntax.splits_words);
  if (is_safe || is_quoted(cell)) {
    text += is_safe ? cell : trimmed(cell);
    return;
  }
  text += '"';
  for (char const letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  text += '"';
}

std::string name_of_separator(char letter) {
  if (letter == ',') return "commas";
  if (letter == ';') return "semicolons";
  if (letter == '\t') return "tabs";
  if (letter == ' ') return "blanks";
  return {'\'', letter, '\''};
}

}  // namespace transom::io
