#include "io/table/survey.hpp"

#include <algorithm>
#include <tuple>

#include "io/malformed.hpp"

namespace transom::io {
namespace {

constexpr std::string_view separators = "\t;,";

/// Consumes a line of any length, and returns its start.
std::optional<std::string> skip_line(TextWindow& window) {
  constexpr std::size_t piece = 4096;
  std::optional<std::string> start;
  for (auto text = window.fill(piece); !text.bytes.empty(); text = window.fill(piece)) {
    RowScanner scanner(text.bytes, text.is_last, {}, 1);
    auto const line = scanner.peek(false);
    if (!start) start = line ? line->text : text.bytes;
    if (line) scanner.pass();
    window.consume(line ? text.bytes.size() - scanner.rest().size() : piece / 2);
    if (line) break;
  }
  return start;
}

/// Takes what needs no sample: the lines to skip, and Excel's "sep=;". Returns the start of the last of
/// those.
std::string begin(TextWindow& window, TextOptions& options, Dialect& dialect) {
  dialect.notation = notation_of(options);
  dialect.comment = options.comment.value_or("");
  dialect.is_ragged = options.fill.has_value();
  if (options.comment == "" || options.fill) dialect.mark = 0;
  std::string_view const top = window.fill(16).bytes;
  std::string_view line = top.substr(0, top.find_first_of("\r\n"));
  if (line.starts_with('"')) line = bare(line);
  if (line.size() == 5 && line.starts_with("sep=") && contains(",;\t|: ", line.back())) {
    options.delimiter = options.delimiter.value_or(line.back());
    skip_line(window);
    ++dialect.next_line;
  }
  std::string last;
  for (; dialect.next_line <= options.skip_rows.value_or(0); ++dialect.next_line) {
    auto const skipped = skip_line(window);
    if (!skipped) break;
    last = *skipped;
    dialect.is_abridged = true;
  }
  return last;
}

/// It does not depend on the memory: 128 KiB, or up to the limit on a cell for `lines` that are not comments.
TextWindow::Text take_sample(TextWindow& window, Dialect& dialect, int lines) {
  for (std::size_t bytes = std::size_t{128} << 10;; bytes = std::min(2 * bytes, cell_limit)) {
    TextWindow::Text const sample = window.fill(bytes);
    RowScanner scanner(sample.bytes, sample.is_last, {}, dialect.next_line);
    int found = 0;
    bool has_only_comments = true;
    for (; found < lines && !scanner.rest().empty(); scanner.pass()) {
      auto const line = scanner.peek(false);
      std::string_view const text = line ? line->text : scanner.rest();
      bool const is_void =
          trimmed(text).empty() || (!dialect.comment.empty() && text.starts_with(dialect.comment));
      has_only_comments &= is_void;
      found += !is_void && !dialect.is_marked(text) && (line || lines == 1) ? 1 : 0;
      if (!line) break;
    }
    if (found < lines && !sample.is_last && bytes < cell_limit) continue;
    std::size_t const passed = sample.bytes.size() - scanner.rest().size();
    if (has_only_comments && !sample.is_last && passed > 0) {
      dialect.next_line = scanner.line();
      dialect.is_abridged = true;
      window.consume(passed);
      continue;
    }
    std::string_view const top = sample.bytes.substr(0, 1 << 20);
    dialect.ends_in_feeds = 2 * std::ranges::count(top, '\n') > std::ranges::count(top, '\r');
    return sample;
  }
}

std::string as_option(Syntax syntax) {
  if (syntax.separator == '\t') return syntax.has_quotes ? "--quotes" : "--delimiter tab";
  return syntax.separator == ' ' ? "--delimiter blanks" : fmt::format("--delimiter '{}'", syntax.separator);
}

/// Of the last row, which is no title.
[[noreturn]] void fail_between(Reading const& one, Reading const& other) {
  auto const way = [](Reading const& reading) {
    return fmt::format("{} between {} ({})", reading.rows.back().count,
                       name_of_separator(reading.dialect.syntax.separator),
                       as_option(reading.dialect.syntax));
  };
  SampleRow const& row = one.rows.back();
  malformed("it is ambiguous how many cells line {} has, '{}': {}, or {}", row.line, excerpt(row.text),
            way(one), way(other));
}

bool could_be_one_number(std::string_view text) {
  return is_number(trimmed(text), ',') || has_thousands(trimmed(text), ',');
}

/// As in "3,05" and "1,000": nobody writes a cell that way, but a fraction or a thousand is written so.
bool has_zero_after_comma(std::string_view text) {
  std::size_t const at = text.find(",0");
  return at != text.npos && at + 2 < text.size() && is_digit(text[at + 2]);
}

[[noreturn]] void fail_on_commas(std::int64_t line, std::string_view text) {
  malformed(
      "line {}: '{}' is ambiguous: its comma separates cells (--delimiter ,), or is inside one number "
      "(--decimal , "
      "or --thousands ,)",
      line, excerpt(text));
}

/// Whether a cell stops inside brackets or single quotes, or at a backslash.
bool has_broken_cell(SampleRow const& row) {
  return row.count > 1 && std::any_of(row.cells.begin(), row.cells.end() - 1, [&](std::string_view cell) {
           cell = trimmed(cell);
           std::size_t const bracket = cell.find_last_of("()[]{}");
           bool const is_open =
               bracket != cell.npos && contains("([{", cell[bracket]) &&
               std::string_view(cell.end(), row.text.end()).find_first_of(")]}") != cell.npos;
           return !is_quoted(cell) &&
                  (is_open || cell.ends_with('\\') || (cell.starts_with('\'') && !cell.ends_with('\'')));
         });
}

class Chooser {
 public:
  Chooser(TextWindow::Text sample, Dialect const& dialect, TextOptions const& options)
      : sample_(sample),
        dialect_(dialect),
        options_(options),
        named_(options.extension == Extension::csv   ? ','
               : options.extension == Extension::tsv ? '\t'
                                                     : ' ') {}

  Reading choose() {
    if (options_.delimiter) return read(*options_.delimiter);
    Reading whitespace = read(' ');
    // Nobody ends a word with a comma.
    whitespace.is_table &= std::ranges::none_of(whitespace.rows, [&](SampleRow const& row) {
      return std::ranges::any_of(row.cells,
                                 [](std::string_view word) { return contains(",;", word.back()); });
    });
    std::vector<Reading> readings;
    for (char const separator : separators) {
      bool const is_in_numbers = separator == options_.decimal || separator == options_.thousands;
      if (contains(sample_.bytes, separator) && (!is_in_numbers || contains(sample_.bytes, '"')))
        readings.push_back(read(separator));
    }
    std::erase_if(readings, [&](Reading const& reading) {
      auto const is_padded = [](SampleRow const& row) { return row.text.find(",\t") != row.text.npos; };
      return reading.dialect.syntax.separator == '\t' && named_ != '\t' &&
             std::ranges::all_of(reading.rows, is_padded);
    });
    if (named_ == '\t') {
      std::erase_if(readings, [](Reading const& reading) {
        return reading.dialect.syntax.separator != '\t' && !has_numbers(reading);
      });
      whitespace.is_table &= !contains(sample_.bytes, '\t');
    }
    std::ranges::stable_sort(readings, {}, [this](Reading const& reading) { return rank(reading); });
    Reading chosen = !readings.empty() && is_wide_table(readings[0]) ? among_tables(readings, whitespace)
                                                                     : otherwise(readings, whitespace);
    check(chosen);
    return chosen;
  }

 private:
  static bool is_wide_table(Reading const& reading) {
    return reading.is_table && reading.dialect.usual_width > 1;
  }
  static bool has_numbers(Reading const& reading) { return reading.is_table && reading.dialect.is_numeric; }

  [[nodiscard]] std::tuple<bool, bool, bool, std::size_t, bool> rank(Reading const& reading) const {
    char const separator = reading.dialect.syntax.separator;
    return {!is_wide_table(reading), named_ == '\t' && separator != '\t', !has_numbers(reading),
            reading.titles, separator != named_};
  }

  /// Between tabs a quote is a letter, unless only quotes make a table of it.
  Reading read(char separator) {
    dialect_.syntax = {separator, separator != '\t' || options_.quotes};
    Reading plain = Reading::of(sample_, dialect_, options_);
    if (dialect_.syntax.has_quotes || !contains(sample_.bytes, '"') || plain.rows.empty()) return plain;
    dialect_.syntax.has_quotes = true;
    Reading quoted = Reading::of(sample_, dialect_, options_);
    if (!is_wide_table(quoted) || quoted.rows.back().is_cut) return plain;
    if (!plain.is_table || quoted.titles < plain.titles) return quoted;
    if (plain.dialect.width != quoted.dialect.width && !options_.delimiter) fail_between(plain, quoted);
    return plain;
  }

  [[nodiscard]] Reading among_tables(std::span<Reading const> readings, Reading const& whitespace) const {
    Reading const& best = readings[0];
    char const separator = best.dialect.syntax.separator;
    bool const is_tab = separator == '\t';
    if (readings.size() > 1 && !has_numbers(best) && is_wide_table(readings[1]) &&
        readings[1].titles == best.titles) {
      // A .csv has semicolons where the comma is the decimal mark.
      auto const has_decimal_commas = [](SampleRow const& row) {
        return std::ranges::all_of(
            row.cells, [](auto cell) { return !contains(cell, ',') || could_be_one_number(cell); });
      };
      if (separator != named_) fail_between(best, readings[1]);
      auto const& rows = readings[1].rows;
      if (separator == ',' &&
          std::all_of(rows.begin() + (rows.size() > 1 ? 1 : 0), rows.end(), has_decimal_commas))
        return readings[1];
    }
    if (separator == named_ || !is_wide_table(whitespace)) return best;
    if (is_tab && has_numbers(whitespace) && !whitespace.has_header && whitespace.titles < best.titles)
      return whitespace;
    if (has_numbers(best) && !best.has_gaps) return best;
    if (!has_numbers(whitespace))
      return !has_numbers(best) && whitespace.titles < best.titles && named_ == ' ' ? whitespace : best;
    if (!is_tab) {
      if (has_numbers(best)) return best;
      if (whitespace.has_names) fail_between(best, whitespace);
      return whitespace;
    }
    if ((has_numbers(best) && whitespace.dialect.width == best.dialect.width) || whitespace.has_names ||
        best.has_header || options_.has_empty_values()) {
      return best;
    }
    if (!std::ranges::all_of(best.rows, [](SampleRow const& row) { return row.text.starts_with('\t'); }))
      fail_between(best, whitespace);
    return whitespace;
  }

  /// It is separated by whitespace, or has one column, or is ragged, and the error should then name the right
  /// line.
  Reading otherwise(std::span<Reading const> readings, Reading const& whitespace) {
    if (is_wide_table(whitespace) && (named_ == ' ' || has_numbers(whitespace))) return whitespace;
    auto const cut_rows = [](Reading const& reading) {
      return std::ranges::count_if(reading.rows, [](SampleRow const& row) { return row.count > 1; });
    };
    auto const commonest = std::ranges::max_element(readings, {}, cut_rows);
    bool const has_one = commonest != readings.end() && cut_rows(*commonest) > 0;
    bool const has_words = whitespace.dialect.usual_width > 1;
    if (has_one && (named_ != ' ' || !has_words || 2 * cut_rows(*commonest) > std::ssize(commonest->rows))) {
      return *commonest;
    }
    bool const is_decimal = named_ == ',' && (options_.decimal == ',' || options_.thousands == ',');
    return named_ == ' ' || (has_words && whitespace.dialect.is_numeric) ? whitespace
                                                                         : read(is_decimal ? ';' : named_);
  }

  /// What no other separator explains, and yet is likely to be misread.
  void check(Reading const& reading) const {
    if (reading.rows.empty() || !reading.is_table) return;
    SampleRow const& last = reading.rows.back();
    auto const every_row = [&](auto const& holds) { return std::ranges::all_of(reading.rows, holds); };
    if (reading.dialect.width == 1 && every_row([](SampleRow const& row) { return contains(row.text, '|'); }))
      malformed("its cells seem to be separated by '|'; if so, give --delimiter '|'");
    if (every_row([](SampleRow const& row) { return !row.cells.empty() && has_broken_cell(row); })) {
      malformed(
          "line {}: '{}' is ambiguous: {} also come inside brackets or single quotes, or after a backslash; "
          "give {} "
          "to cut there too, or name what else separates the cells, such as --delimiter {}",
          last.line, excerpt(last.text), name_of_separator(reading.dialect.syntax.separator),
          as_option({reading.dialect.syntax.separator, false}),
          reading.dialect.syntax.splits_words ? "tab" : "blanks");
    }
    if (reading.dialect.syntax.separator == ';' && reading.dialect.width == 1 && !options_.decimal &&
        !options_.thousands && contains(last.text, ','))
      malformed(
          "line {}: '{}' is ambiguous: one number (--decimal ,), or cells as in MATLAB, for which the "
          "semicolons must go",
          last.line, excerpt(last.text));
    bool const follows_one_name = reading.titles > 0 && reading.dialect.first_line == dialect_.next_line + 1;
    if (reading.dialect.syntax.separator == ',' && !options_.decimal &&
        every_row([](SampleRow const& row) { return row.count > 1 && could_be_one_number(row.text); }) &&
        (follows_one_name || std::ranges::any_of(reading.rows, has_zero_after_comma, &SampleRow::text))) {
      fail_on_commas(last.line, last.text);
    }
  }

  TextWindow::Text sample_;
  Dialect dialect_;
  TextOptions const& options_;
  char named_;  ///< By the file's extension.
};

/// Moves the marked lines that are rows among the others. One just above them may be their header.
void adopt_marked_rows(Reading& reading, Survey& survey) {
  Dialect& dialect = survey.dialect;
  std::int64_t const first_plain = dialect.first_line;
  for (auto row = reading.marked.rbegin(); row != reading.marked.rend(); ++row) {
    bool is_row = dialect.is_marked(row->text) ? dialect.is_row(row->text) : dialect.fits(row->text);
    if (row->line < first_plain) {
      if (row->next_line != dialect.first_line || reading.has_header || !dialect.fits(row->text)) break;
      bool const is_prose = row->text.find(std::string{dialect.syntax.separator, ' '}) != row->text.npos;
      bool const is_header = row->first_kind() == CellKind::name && row->count_of(CellKind::number) == 0;
      is_row = (is_row && !is_prose) || (is_header && !is_blank(trimmed(row->text).substr(1).front()));
      if (!is_row && is_header) survey.corner_above = row->cells[0];
      if (!is_row) break;
      dialect.first_line = row->line;
      reading.has_header = is_header && dialect.is_numeric;
    }
    auto const place = std::ranges::lower_bound(reading.rows, row->line, {}, &SampleRow::line);
    if (is_row && (place == reading.rows.end() || place->line != row->line)) reading.rows.insert(place, *row);
  }
}

}  // namespace

Survey survey_table(TextWindow& window, TextOptions const& given) {
  TextOptions options = given;
  Dialect plain;
  std::string const skipped = begin(window, options, plain);
  TextWindow::Text const sample = take_sample(window, plain, 6);
  Reading reading = Chooser(sample, plain, options).choose();
  Survey survey{reading.dialect};
  Dialect& dialect = survey.dialect;
  Syntax& syntax = dialect.syntax;
  if (reading.may_lack_corner && reading.is_table && !options.row_names &&
      !(options.labels && dialect.lacks_corner)) {
    malformed(
        "it is ambiguous what comes above line {0}, with one cell fewer than the rows: a title (--skip-rows "
        "{1}), or a header with no cell above the rows' names, as R writes it (--row-names)",
        reading.rows[dialect.lacks_corner ? 1 : 0].line, reading.rows[dialect.lacks_corner ? 1 : 0].line - 1);
  }
  adopt_marked_rows(reading, survey);
  if (count_cells(skipped, syntax) > 1 && bare(*Cells(skipped, syntax).next()).empty())
    survey.corner_above = "";

  for (char const blank : {' ', '\t'}) {
    auto const is_padded = [&](SampleRow const& row) {
      return row.cells.size() > 1 &&
             std::all_of(row.cells.begin() + 1, row.cells.end(), [&](std::string_view cell) {
               return cell.starts_with(blank) || (cell.empty() && cell.end() == row.text.end());
             });
    };
    if (contains(",;", syntax.separator) && !options.delimiter && !options.fill && dialect.width > 1 &&
        !reading.rows.empty() && std::ranges::all_of(reading.rows, is_padded) && reading.rows[0].filled > 1) {
      syntax.padding = blank;
    }
  }
  bool const is_column = dialect.width == 1;
  if (is_column && options.has_empty_values() && syntax.splits_words) syntax = {'\t'};
  dialect.keeps_blank_lines = dialect.is_ragged || (is_column && !syntax.splits_words);
  dialect.keeps_blank_top =
      dialect.keeps_blank_lines && reading.titles == 0 && dialect.empty_rows == Dialect::EmptyRows::kept;
  survey.rows = std::move(reading.rows);
  if (dialect.lacks_corner && !survey.rows.empty() && !options.skip_columns) {
    survey.rows[0].cells.insert(survey.rows[0].cells.begin(), "");
    survey.rows[0].kinds.insert(survey.rows[0].kinds.begin(), CellKind::empty);
  }
  return survey;
}

Dialect survey_stream(TextWindow& window, TextOptions const& given) {
  TextOptions options = given;
  Dialect dialect;
  begin(window, options, dialect);
  dialect.is_ragged = dialect.is_numeric = true;
  TextWindow::Text const sample = take_sample(window, dialect, 1);
  std::vector<SampleRow> rows = Reading::scan(sample, dialect, options).rows;
  auto const has_number = [&](SampleRow const& row) {
    return std::ranges::any_of(row.cells, [&](std::string_view word) {
      word = bare(word.substr(0, word.find_first_of(std::string{',', ';', options.delimiter.value_or(',')})));
      return kind_of(word, dialect.notation) != CellKind::name;
    });
  };
  auto const first = options.skip_rows ? rows.begin() : std::ranges::find_if(rows, has_number);
  if (first != rows.end()) dialect.first_line = first->line;
  rows.erase(rows.begin(), first);

  auto const any_row_has = [&](std::string_view text) {
    return std::ranges::any_of(rows, [&](SampleRow const& row) { return row.text.find(text) != text.npos; });
  };
  bool const has_tabs = any_row_has("\t") && !any_row_has(",\t") && !any_row_has(", ");
  bool const has_commas = any_row_has(",") && options.decimal != ',' && options.thousands != ',';
  char const separator = any_row_has(";") ? ';' : has_tabs ? '\t' : has_commas ? ',' : ' ';
  dialect.syntax = {.separator = options.delimiter.value_or(separator), .splits_words = true};
  if (dialect.syntax.separator != ',' || options.delimiter || options.decimal) return dialect;
  SampleRow const* doubtful = nullptr;
  for (SampleRow const& row : rows) {
    for (std::string_view const word : row.cells) {
      if (!contains(word, ',')) continue;
      if (!could_be_one_number(word) || word.ends_with(',')) return dialect;
      if (doubtful == nullptr && (row.count > 1 || has_zero_after_comma(word))) doubtful = &row;
    }
  }
  if (doubtful != nullptr) fail_on_commas(doubtful->line, doubtful->text);
  return dialect;
}

}  // namespace transom::io
