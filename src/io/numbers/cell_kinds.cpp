#include "io/numbers/cell_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "expr/parse/site.hpp"
#include "io/lines.hpp"

namespace transom::io {
namespace {

/// Characters that pass for a minus or a blank on the screen.
constexpr auto lookalikes =
    std::to_array<std::string_view>({"\u2010", "\u2011", "\u2013", "\u2014", "\u00a0", "\u2009", "\u200b",
                                     "\u202f", byte_order_mark, "\f", "\v"});

bool is_truth_value(std::string_view cell) {
  return lower_case(cell) == "true" || lower_case(cell) == "false";
}

bool is_near_number(std::string_view cell) {
  constexpr auto signs = std::to_array<std::string_view>(
      {minus_sign, "\u00a3", "\u00a5", "\u00b1", "\u20ac", "\u20b9", "\u2248", "\u2264", "\u2265"});
  std::string plain = lower_case(cell);
  for (std::string_view const symbol : lookalikes) replace_all(plain, symbol, ' ');
  for (std::string_view const symbol : signs) replace_all(plain, symbol, ' ');
  std::size_t const first = plain.find_first_not_of(" +-([<>=~$'*?.,");
  if (first == plain.npos || is_truth_value(cell) || starts_with_spreadsheet_error(cell)) return true;
  if (!is_digit(plain[first])) return false;
  if (plain.substr(first).starts_with("0x")) return true;
  std::size_t const end = std::min(plain.find_first_not_of("0123456789.,' \t;|", first), plain.size());
  std::string_view const digits = std::string_view(plain).substr(first, end - first);
  std::string_view const unit = std::string_view(plain).substr(end);
  // 31.01.2024 and 2024/01 are dates, and 1/2 is a fraction.
  if (std::ranges::count(digits, '.') == 2 && !contains(digits, ' ')) return has_thousands(digits, '.');
  if (unit.starts_with('/')) return digits.size() < 4 && unit.size() < 5 && unit.rfind('/') == 0;
  return unit.size() <= 8 && std::ranges::none_of(unit, is_digit) && !contains(unit, '_');
}

}  // namespace

CellKind kind_of(std::string_view cell, Notation const& notation) {
  constexpr std::size_t longest_cell = 1024;
  if (cell.empty()) return CellKind::empty;
  if (cell.size() > longest_cell) return CellKind::name;
  if (notation.is_missing(cell)) return CellKind::missing;
  if (notation.spelling_of(cell) || is_number(cell, '.') || is_number(cell, ',')) return CellKind::number;
  return is_near_number(cell) ? CellKind::near_number : CellKind::name;
}

bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr auto not_available = std::to_array<std::string_view>(
      {"#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#YOK", "#\u041d/\u0414"});
  text = text.substr(0, 32);
  std::string_view const word = text.substr(0, text.find_first_of(" \t\r\n,;|"));
  if (!word.starts_with('#')) return false;
  if (std::ranges::count(not_available, word) > 0) return true;
  if (word.find_first_not_of('#') == word.npos)
    return word.size() > 2 && word != text && contains(",;\t", text[word.size()]);
  return word.size() > 3 && contains("!?", word.back()) &&
         std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

std::string advice_on(std::string_view cell, char decimal) {
  if (cell.empty())
    return "; give --na '' if it is a missing value, or --trim or --skip-columns if it is spare";
  if (char const other = decimal == '.' ? ',' : '.'; is_number(cell, other) && !has_thousands(cell, other)) {
    return decimal == '.' ? "; if its comma is a decimal mark, give --decimal ,"
                          : ", since the decimal mark here is a comma";
  }
  for (char const mark : {',', '.', ' ', '\'', '_'}) {
    if (has_thousands(cell, mark))
      return fmt::format("; to read its thousands, give --thousands \"{}\"", mark);
  }
  for (std::string_view const lookalike : lookalikes) {
    if (cell.find(lookalike) == cell.npos) continue;
    return fmt::format("; it holds U+{:04X}, which only looks like a minus or a blank",
                       static_cast<unsigned>(expr::first_character(lookalike).code));
  }
  if (is_truth_value(cell)) return "; True and False are read with --dtype bool";
  if (cell == "*") return "; a common factor, as MATLAB prints one, is not read: save with writematrix";
  if (cell == "+" || cell.find(" + ") != cell.npos || cell.find(" - ") != cell.npos)
    return "; a sign must touch its digits, as in -1 or 1+2i";
  if (cell.starts_with('#')) return "; give it to --na if it marks a missing value, or give --comment '#'";
  if (std::ranges::none_of(cell, is_digit)) return "; if it marks a missing value, give it to --na";
  return cell.find_first_of(" \t,;|") != cell.npos ? "; see --delimiter and --decimal"
                                                   : "; only plain numbers such as -1.5e3 are read";
}

}  // namespace transom::io
