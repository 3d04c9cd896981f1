#include "io/table/reading.hpp"

#include <algorithm>
#include <charconv>

namespace transom::io {
namespace {

using enum CellKind;

constexpr std::size_t sample_rows = 100;
constexpr std::size_t sample_cells = 64;

SampleRow sampled(std::string_view text, std::int64_t line, Dialect const& dialect,
                  TextOptions const& options) {
  Syntax const syntax = dialect.syntax;
  SampleRow row{.text = text, .line = line};
  std::string_view const filled = without_empty_end(text, syntax);
  row.filled = filled.empty() ? 0 : count_cells(filled, syntax);
  row.count = syntax.splits_words ? row.filled
                                  : std::max<std::int64_t>(row.filled, 1) +
                                        std::ranges::count(text.substr(filled.size()), syntax.separator);
  std::int64_t skipped = options.skip_columns.value_or(0);
  for (Cells cells(text, syntax);
       auto const cell = row.cells.size() < sample_cells ? cells.next() : std::nullopt;) {
    if (skipped-- > 0) continue;
    row.cells.push_back(*cell);
    row.kinds.push_back(kind_of(bare(*cell), dialect.notation));
  }
  return row;
}

/// As "Sales, by year" does above rows with no space after their commas, and "My matrix" above rows that
/// whitespace separates.
bool reads_as_prose(SampleRow const& row, SampleRow const& usual, Syntax syntax) {
  if (!syntax.splits_words) {
    auto const has_gap = [](SampleRow const& each) {
      return each.cells.size() > 1 && each.cells[1].starts_with(' ');
    };
    return has_gap(row) && !has_gap(usual);
  }
  auto const is_small = [](std::string_view word) { return word[0] >= 'a' && word[0] <= 'z'; };
  return !row.cells.empty() &&
         (row.text.ends_with(':') ||
          (row.cells[0][0] >= 'A' && row.cells[0][0] <= 'Z' && std::ranges::any_of(row.cells, is_small)));
}

/// Works out the rest of a reading from its rows.
class Outline {
 public:
  Outline(Reading& reading, TextOptions const& options)
      : reading_(reading), options_(options), dialect_(reading.dialect), rows_(reading.rows) {
    while (rows_.size() > 1 && rows_.back().filled == 0) rows_ = rows_.first(rows_.size() - 1);
    bool const is_cut = rows_.back().is_cut;
    usual_ = rows_[3 * (rows_.size() - (is_cut && rows_.size() > 1 ? 1 : 0)) / 4];
    for (SampleRow const& row : rows_.subspan(rows_.size() / 2)) {
      if (row.count == usual_.count) filled_ = std::max(filled_, row.filled);
    }
    if (is_cut && rows_.back().filled > usual_.count) {  // Such a row is at least so long.
      usual_ = rows_.back();
      filled_ = usual_.filled;
    }
    find_body();
  }

  void finish() {
    std::size_t& first = reading_.titles;
    while (!options_.skip_rows && !dialect_.is_ragged && first + 1 < rows_.size() && is_title(first)) ++first;
    if (body_ > first + 2) body_ = rows_.size();
    reading_.has_header = has_body() && body_ > first;
    dialect_.lacks_corner = options_.row_names || (!dialect_.is_ragged && is_short_header(first));
    dialect_.first_line = rows_[first].line;
    dialect_.usual_width = usual_.count;
    measure(rows_.subspan(first));
    reading_.rows.erase(reading_.rows.begin(), reading_.rows.begin() + first);
  }

 private:
  [[nodiscard]] bool has_body() const { return body_ < rows_.size(); }
  [[nodiscard]] bool is_wide(SampleRow const& row) const {
    return row.is_cut || (row.count >= filled_ && row.filled <= usual_.count);
  }

  /// The last rows, as far up as all their cells but a label are numbers.
  void find_body() {
    std::size_t const first = filled_ - options_.skip_columns.value_or(0) > 1 ? 1 : 0;
    auto const has_values = [&](SampleRow const& row) {
      return row.count_of(number, first) + row.count_of(missing, first) > 0;
    };
    auto const has_others = [&](SampleRow const& row) {
      return row.count_of(name, first) + row.count_of(near_number, first) > 0;
    };
    for (body_ = rows_.size(); body_ > 0 && !has_others(rows_[body_ - 1]);) --body_;
    while (has_body() && !(has_values(rows_[body_]) && is_wide(rows_[body_]))) ++body_;
    for (SampleRow const& row : rows_.subspan(body_)) {
      bool const has_name = row.first_kind() == name || row.first_kind() == near_number;
      reading_.has_names |= has_name;
      // "a;b,1" is likelier to have two cells between semicolons than a label with one in it.
      if (has_name && dialect_.syntax.separator != '\t' && !is_quoted(row.cells[0]))
        names_with_rival_ += row.cells[0].find_first_of(";\t") != row.text.npos ? 1 : 0;
    }
    if (names_with_rival_ == rows_.size() - body_) body_ = rows_.size();
  }

  [[nodiscard]] bool is_title(std::size_t index) {
    SampleRow const& row = rows_[index];
    Syntax const syntax = dialect_.syntax;
    bool const is_above_header = has_body() && index + 1 < body_ && rows_[body_ - 1].filled >= filled_ - 1 &&
                                 (rows_[body_ - 1].filled > 1 || filled_ == 1);
    bool const has_words = row.count_of(name) + row.count_of(near_number) > 0;
    bool const begins_as_data =
        row.first_kind() != name && row.first_kind() != empty && !options_.skip_columns;
    if (begins_as_data && !(is_above_header && has_words)) return false;
    bool const is_set_apart = row.precedes_blank || reads_as_prose(row, usual_, syntax);
    if (is_wide(row)) {
      if (index >= body_ || !has_body() || options_.delimiter) return false;
      bool const is_phrase = is_set_apart || contains(row.text, ' ');
      if (filled_ == 1) return is_above_header && is_phrase;
      if (row.filled > 1) return is_above_header && is_set_apart;
      // A spreadsheet pads its title with empty cells. But "x," may be a header, or a row with a gap.
      return is_above_header ||
             (!reading_.has_names && (row.filled == 1 ? is_phrase || filled_ > 2 : index > 0));
    }
    if (is_above_header) return true;
    if (!has_body() && syntax.splits_words) return false;
    if (row.filled + 1 == filled_) {
      if (options_.row_names || (row.filled == 1 && has_names_of_r(index + 1))) return false;
      bool const may_be_title = is_set_apart || (row.filled == 1 && has_body());
      reading_.may_lack_corner = may_be_title && has_body() && !row.precedes_blank &&
                                 (counts_rows(index + 1) || (reading_.has_names && row.filled > 1));
      return may_be_title;
    }
    return row.filled <= 1 || is_set_apart || (syntax.splits_words && !reading_.has_names);
  }

  [[nodiscard]] bool counts_rows(std::size_t first) const {
    return rows_.size() > first + 1 && counts_up(column_of(rows_.subspan(first), 0), 0, 1);
  }
  /// R puts them in quotes, and no number.
  [[nodiscard]] bool has_names_of_r(std::size_t first) const {
    SampleRow const& row = rows_[first];
    return !row.cells.empty() && is_quoted(row.cells[0]) && !rows_[first - 1].cells.empty() &&
           is_quoted(rows_[first - 1].cells[0]) && (!has_body() || !is_quoted(row.cells.back()));
  }

  bool is_short_header(std::size_t index) {
    SampleRow const& row = rows_[index];
    if (index + 1 == rows_.size() || is_wide(row) || row.filled + 1 != filled_) return false;
    if (has_names_of_r(index + 1) || options_.skip_columns || (options_.labels && options_.labels->top))
      return true;
    if (row.count_of(number) > 0 || !has_body()) return false;
    reading_.may_lack_corner = !reading_.has_names && !counts_rows(index + 1);
    return true;
  }

  void measure(std::span<SampleRow const> rows) {
    std::int64_t least = INT64_MAX;
    std::int64_t most = 0;
    std::int64_t filled = 0;
    for (SampleRow const& row : rows) {
      std::int64_t const corner = dialect_.lacks_corner && &row == rows.data() ? 1 : 0;
      filled = std::max(filled, row.filled + corner);
      if (row.is_cut) continue;
      least = std::min(least, row.count + corner);
      most = std::max(most, row.count + corner);
    }
    for (SampleRow const& row : rows_.subspan(body_)) {
      std::size_t const cells =
          std::min<std::size_t>(row.kinds.size(), filled - options_.skip_columns.value_or(0));
      reading_.has_gaps |= std::count(row.kinds.begin(), row.kinds.begin() + cells, empty) > 0;
      reading_.has_gaps |=
          filled == 1 && row.precedes_blank && &row != &rows_.back() && !dialect_.syntax.splits_words;
    }
    reading_.is_table = least >= filled;
    dialect_.is_numeric = has_body() && !dialect_.is_ragged;
    bool const trims = options_.trim || (dialect_.is_numeric && !reading_.has_gaps &&
                                         !options_.has_empty_values() && !options_.delimiter);
    dialect_.width = rows[0].is_cut        ? 0
                     : !reading_.is_table  ? rows[0].count + (dialect_.lacks_corner ? 1 : 0)
                     : trims && filled > 0 ? filled
                                           : least;
    dialect_.has_spare_cells = reading_.is_table && !dialect_.is_ragged && (trims || most > least);
    using enum Dialect::EmptyRows;
    dialect_.empty_rows = options_.trim ? dropped : trims ? dropped_at_end : kept;
    dialect_.marks_rows = !dialect_.is_numeric || reading_.has_names;
  }

  Reading& reading_;
  TextOptions const& options_;
  Dialect& dialect_;
  std::span<SampleRow const> rows_;
  SampleRow usual_{};        ///< A row well below any title.
  std::int64_t filled_ = 0;  ///< How many cells such rows fill.
  std::size_t body_ = 0;     ///< The first row of numbers, or else the end.
  std::size_t names_with_rival_ = 0;
};

}  // namespace

std::int64_t SampleRow::count_of(CellKind kind, std::size_t first) const {
  return std::count(kinds.begin() + std::min(first, kinds.size()), kinds.end(), kind);
}

Reading Reading::scan(TextWindow::Text sample, Dialect const& dialect, TextOptions const& options) {
  Reading reading{dialect};
  RowScanner scanner(sample.bytes, sample.is_last, dialect.syntax, dialect.next_line);
  for (bool was_comment = false; !scanner.rest().empty() && reading.rows.size() < sample_rows;
       scanner.pass()) {
    std::string_view const rest = scanner.rest();
    bool const is_comment = !dialect.comment.empty() && rest.starts_with(dialect.comment);
    bool const is_marked = dialect.is_marked(rest.substr(0, 64)) ||
                           (was_comment && dialect.ends_in_feeds && scanner.follows_lone_return());
    was_comment = is_comment || is_marked;
    auto const found = scanner.peek(!was_comment);
    std::string_view text = found ? found->text : rest;
    if (is_comment || (trimmed(text).empty() && count_cells(text, dialect.syntax) < 2)) {
      if (!is_comment && !reading.rows.empty()) reading.rows.back().precedes_blank = true;
      if (is_comment && !reading.marked.empty() && reading.marked.back().next_line == scanner.line())
        ++reading.marked.back().next_line;
    } else if (found || reading.rows.size() < (is_marked ? 1U : 2U)) {
      if (!found) text = text.substr(0, std::max<std::size_t>(start_of_last_cell(text, dialect.syntax), 1));
      if (dialect.is_numeric && !is_marked) text = dialect.without_comment(text);
      auto& rows = is_marked && found ? reading.marked : reading.rows;
      if (rows.size() == sample_rows) rows.erase(rows.begin());
      rows.push_back(sampled(text, scanner.line(), dialect, options));
      rows.back().is_cut = !found;
    }
    if (!found) break;
  }
  return reading;
}

Reading Reading::of(TextWindow::Text sample, Dialect dialect, TextOptions const& options) {
  // What follows a # is a comment only if the table is then one of numbers.
  for (dialect.is_numeric = dialect.mark != 0 && contains(sample.bytes, dialect.mark);;
       dialect.is_numeric = false) {
    Reading reading = scan(sample, dialect, options);
    if (reading.rows.empty()) {
      std::ranges::copy_if(reading.marked, std::back_inserter(reading.rows),
                           [](SampleRow const& row) { return trimmed(row.text).find(' ') != 1; });
    }
    if (reading.rows.empty()) return reading;
    Outline(reading, options).finish();
    if (!dialect.is_numeric ||
        (reading.is_table && reading.dialect.is_numeric && !reading.dialect.lacks_corner))
      return reading;
  }
}

bool counts_up(std::span<std::string_view const> cells, std::int64_t least, std::int64_t most) {
  std::int64_t next = -1;
  if (!cells.empty()) std::from_chars(bare(cells[0]).begin(), bare(cells[0]).end(), next);
  if (next < least || next > most) return false;
  return std::ranges::all_of(cells,
                             [&](std::string_view cell) { return bare(cell) == std::to_string(next++); });
}

std::vector<std::string_view> column_of(std::span<SampleRow const> rows, std::size_t column) {
  std::vector<std::string_view> cells;
  for (SampleRow const& row : rows) {
    if (row.filled > 0 && column < row.cells.size()) cells.push_back(row.cells[column]);
  }
  return cells;
}

}  // namespace transom::io
