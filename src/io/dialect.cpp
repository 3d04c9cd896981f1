#include "io/dialect.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace transom::io {
namespace {

using Strings = std::vector<std::string_view>;

/// The first rows that have a number, however they are split.
Strings first_rows(std::string_view text, TextOptions const& options) {
  constexpr std::size_t enough_bytes = std::size_t{64} << 10;
  constexpr std::size_t enough_rows = 3;
  Dialect const dialect{.notation = notation_of(options)};
  Strings found;
  std::size_t bytes = 0;
  for (Rows rows(text, dialect); bytes < enough_bytes || found.size() < enough_rows;) {
    auto const row = rows.next();
    if (!row) break;
    if (!has_number_anywhere(*row, options)) continue;
    found.push_back(*row);
    bytes += row->size();
  }
  return found;
}

bool sets_number_apart(std::string_view row, Dialect const& dialect) {
  row = trimmed(row);
  std::size_t const at = row.find(dialect.delimiter);
  if (at == row.npos) return false;
  // In "1,\t2" the tab only pads.
  if (dialect.delimiter == '\t' && (contains(",;", trimmed(row.substr(0, at)).back()) ||
                                    contains(",;", trimmed(row.substr(at)).front()))) {
    return false;
  }
  Cells cells(row, dialect);
  return cells.next() && cells.next() && has_number(row, dialect);
}

/// With decimal commas, another comma can separate only quoted cells.
bool has_comma_beside_quote(std::string_view row) {
  return row.find("\",") != row.npos || row.find(",\"") != row.npos;
}

/// What a row shows of tabs that only lay numbers out.
struct TabUse {
  /// A cell holds several numbers, with spaces between them.
  bool mixed = false;
  /// A character for each cell, which says whether it is empty.
  std::string pattern;
};

TabUse tab_use_of(std::string_view row, Notation const& notation) {
  Dialect const tabs{.delimiter = '\t', .notation = notation};
  TabUse use;
  for (Cells cells(row, tabs); auto const cell = cells.next();) {
    use.mixed |= !cells.was_quoted() && contains(*cell, ' ') && notation.resembles_number(*cell);
    use.pattern += cell->empty() ? '_' : 'x';
  }
  return use;
}

/// Whether the line above the first numbers has their tabs, and a name where they have an empty cell.
bool has_name_above_gap(std::string_view text, std::string_view first, Notation const& notation) {
  Dialect const blanks{.notation = notation};
  std::string_view header;
  for (Rows rows({text.begin(), first.begin()}, blanks); auto const row = rows.next();) header = *row;
  if (header.empty()) return false;
  std::string const names = tab_use_of(header, notation).pattern;
  std::string const cells = tab_use_of(first, notation).pattern;
  return names.size() == cells.size() && names.find('_', 1) == names.npos &&
         !std::ranges::equal(names, cells, [](char name, char cell) { return name == '_' || cell == 'x'; });
}

/// Tabs are blanks if spaces separate numbers too, or if they indent or line up rows that are all complete.
char tabs_or_blanks(Strings const& rows, Notation const& notation, Notify const& notify) {
  auto const is_plain = [](std::string_view row) {
    return !contains(row, ' ') && !row.starts_with('\t') && row.find("\t\t") == row.npos;
  };
  if (std::ranges::all_of(rows, is_plain)) return '\t';
  Dialect const blanks{.notation = notation};
  std::string const first = tab_use_of(rows[0], notation).pattern;
  std::int64_t const words = summarize(rows[0], blanks).cells;
  bool mixed = false, has_gap = false, has_inner_gap = false, same_width = true, same_gaps = true;
  for (std::string_view const row : rows) {
    if (summarize(row, blanks).cells != words) return '\t';
    auto const [is_mixed, pattern] = tab_use_of(row, notation);
    mixed |= is_mixed;
    has_gap |= pattern.find("_x") != pattern.npos;
    has_inner_gap |= pattern.find("_x", pattern.find('x')) != pattern.npos;
    same_width &= pattern.size() == first.size();
    same_gaps &= pattern == first;
  }
  bool const gaps_are_cells = notation.is_missing("") || (same_width && !same_gaps);
  if (!mixed && (!has_gap || gaps_are_cells)) return '\t';
  if (mixed ? same_width : has_inner_gap) {
    notify("taking tabs as blanks; if each one separates two cells, give --delimiter tab");
  }
  return ' ';
}

/// 1,234 or -12,345,678.5, if `mark` is a comma.
bool could_be_thousands(std::string_view cell, char mark = ',') {
  std::size_t const first = cell.find_first_of("0123456789");
  std::size_t const at = cell.find(mark);
  return first < at && at - first <= 3 && cell[first] != '0' && cell.find_first_of("eE") == cell.npos &&
         has_thousands_separators(cell);
}

bool could_be_one_number(std::string_view text) {
  return is_number(trimmed(text), ',') || could_be_thousands(trimmed(text));
}

/// As in "3,05" and "1,000": nobody writes a cell that way, but a fraction or a thousand is written so.
bool has_zero_after_comma(std::string_view row) {
  for (std::size_t at = 0; (at = row.find(",0", at)) != row.npos && at + 2 < row.size(); ++at) {
    if (is_digit(row[at + 2])) return true;
  }
  return false;
}

}  // namespace

std::optional<char> declared_delimiter(std::string_view line) {
  constexpr std::string_view key = "sep=";
  if (line.starts_with('"')) line = without_quotes(line);
  bool const declares =
      line.size() == key.size() + 1 && line.starts_with(key) && contains(",;\t|: ", line.back());
  return declares ? std::optional(line.back()) : std::nullopt;
}

char guess_delimiter(std::string_view text, Extension extension, TextOptions const& options,
                     Notify const& notify) {
  Notation const notation = notation_of(options);
  Strings const rows = first_rows(text, options);
  if (rows.empty()) return extension == Extension::csv ? ',' : ' ';
  for (char const candidate : {'\t', ';', ','}) {
    Dialect const dialect{.delimiter = candidate, .notation = notation};
    auto const fits = [&](std::string_view row) {
      return sets_number_apart(row, dialect) && (candidate != options.decimal || has_comma_beside_quote(row));
    };
    if (2 * std::ranges::count_if(rows, fits) < std::ssize(rows)) continue;
    if (candidate != '\t' || extension == Extension::tsv || has_name_above_gap(text, rows[0], notation))
      return candidate;
    return tabs_or_blanks(rows, notation, notify);
  }
  return ' ';
}

char guess_decimal_mark(std::string_view rows, Dialect const& dialect, std::int64_t skipped) {
  if (dialect.delimiter != ';' && dialect.delimiter != '\t') return '.';
  for (Rows each(rows, dialect); auto const row = each.next();) {
    if (!contains(*row, ',') && !contains(*row, '.')) continue;
    std::int64_t column = 0;
    for (Cells cells(*row, dialect); auto const cell = cells.next();) {
      if (++column <= skipped || dialect.notation.is_missing(*cell)) continue;
      for (char const mark : {',', '.'}) {
        if (contains(*cell, mark) && is_number(*cell, mark)) return mark;
      }
    }
  }
  return '.';
}

void note_doubtful_commas(Body const& body, Dialect const& dialect, Notify const& notify) {
  if (dialect.delimiter == ',' && !body.has_header) {
    Strings const sample = first_rows(body.text, {});
    // A small matrix such as "1,2" above "3,4" fits by chance, and is no cause for doubt.
    constexpr std::size_t few_rows = 3;
    if (std::ranges::all_of(sample, could_be_one_number) &&
        (sample.size() > few_rows || std::ranges::any_of(sample, has_zero_after_comma))) {
      notify(
          "taking commas as separators, though each line could be one number; for decimal commas, give "
          "--decimal ,");
    }
  } else if (dialect.delimiter == ';' && dialect.notation.decimal == ',' &&
             body.skipped_columns + body.columns == 1) {
    notify(
        "taking commas as decimal marks, though semicolons only end the rows; if the commas separate cells, "
        "as in MATLAB, remove the semicolons");
  }
}

void note_commas_inside_words(std::string_view start, Notify const& notify) {
  Dialect const blanks;
  std::string_view example;
  for (Rows rows(start, blanks); auto const row = rows.next();) {
    bool const has_blanks = std::ranges::any_of(trimmed(*row), is_blank);
    for (Cells words(*row, blanks); auto const word = words.next();) {
      if (!contains(*word, ',')) continue;
      if (!could_be_one_number(*word)) return;
      if (example.empty() && (has_blanks || has_zero_after_comma(*word))) example = *word;
    }
  }
  if (example.empty()) return;
  notify(
      fmt::format("taking commas as separators, though '{}' could be one number; for decimal commas, give "
                  "--decimal , and remove any between thousands",
                  excerpt(example)));
}

void note_possible_thousands(std::string_view rows, Dialect const& dialect, std::int64_t skipped,
                             Notify const& notify) {
  char const mark = dialect.notation.decimal;
  if (dialect.delimiter != (mark == ',' ? '\t' : ';') || !contains(rows, mark)) return;
  constexpr int enough_cells = 10'000;
  int seen = 0;
  std::string_view example;
  for (Rows each(rows, dialect); auto const row = seen < enough_cells ? each.next() : std::nullopt;) {
    if (!contains(*row, mark)) continue;
    std::int64_t column = 0;
    for (Cells cells(*row, dialect); auto const cell = seen < enough_cells ? cells.next() : std::nullopt;) {
      if (++column <= skipped || !contains(*cell, mark) || !is_number(*cell, mark)) continue;
      if (!could_be_thousands(*cell, mark)) return;
      if (seen++ == 0) example = *cell;
    }
  }
  if (example.empty()) return;
  notify(
      fmt::format("taking the {} in '{}' as a decimal mark, not a thousands separator; remove those, or "
                  "confirm with --decimal {}",
                  mark == ',' ? "comma" : "point", excerpt(example), mark));
}

}  // namespace transom::io
