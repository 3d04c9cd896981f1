#include "io/notation.hpp"

#include <algorithm>
#include <array>

#include "io/decimal.hpp"

namespace transom::io {
namespace {

/// Takes a real number off the front of `text`, which is in lower case. Empty if there is none.
std::string take_real(std::string_view& text, char decimal) {
  Decimal const number = scan_decimal(text.begin(), text.end(), decimal);
  if (number.digits > 0) {
    std::string real(number.text);
    std::ranges::replace(real, ',', '.');
    text.remove_prefix(real.size());
    return real;
  }
  std::size_t const sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  for (std::string_view const word : {"infinity", "inf", "nan"}) {
    if (!text.substr(sign).starts_with(word)) continue;
    std::string real(text.substr(0, sign + 3));
    text.remove_prefix(sign + word.size());
    return real;
  }
  return {};
}

std::optional<Spelling> spelling_of_number(std::string_view cell, char decimal) {
  std::string plain = lower_case(cell);
  replace_all(plain, minus_sign, '-');
  std::string_view rest = plain;
  // Python brackets a complex number. An accountant brackets a loss, so a real one must not pass.
  if (rest.starts_with('(') && rest.ends_with("j)")) rest = rest.substr(1, rest.size() - 2);
  auto const is_unit = [&] { return rest == "j" || rest == "i"; };

  std::string first = take_real(rest, decimal);
  if (first.empty()) return std::nullopt;
  if (rest.empty()) return Spelling{.real = std::move(first)};
  if (is_unit()) return Spelling{.real = "0", .imaginary = std::move(first)};
  if (!contains("+-", rest.front())) return std::nullopt;
  std::string second = take_real(rest, decimal);
  if (second.empty() || !is_unit()) return std::nullopt;
  return Spelling{.real = std::move(first), .imaginary = std::move(second)};
}

std::optional<double> value_in_digits(std::string_view cell, char decimal) {
  auto const spelling = spelling_of_number(cell, decimal);
  if (!spelling || !spelling->imaginary.empty()) return std::nullopt;
  std::string_view const real = spelling->real;
  Decimal const number = scan_decimal(real.begin(), real.end(), '.');
  return number.digits > 0 ? std::optional(nearest_double(number)) : std::nullopt;
}

std::optional<double> value_of_missing(std::string_view spelling) {
  return value_in_digits(spelling, contains(spelling, ',') ? ',' : '.');
}

/// As in "1 2" and "1.5;2.5".
bool is_list_of_numbers(std::string_view cell) {
  constexpr std::string_view separators = " \t,;|\"";
  bool has_number = false;
  while (!cell.empty()) {
    std::string_view const word = cell.substr(0, cell.find_first_of(separators));
    if (!word.empty() && word != "NA" && !is_number(word, '.')) return false;
    has_number |= !word.empty();
    cell.remove_prefix(std::min(word.size() + 1, cell.size()));
  }
  return has_number;
}

/// In any language, as #VALUE!, #WERT!, #NAME? and #N/A are, or the #### of a column that is too narrow.
bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr auto not_available =
      std::to_array<std::string_view>({"#N/A", "#NV", "#N/D", "#N/B", "#I/T", "#YOK", "#\u041d/\u0414"});
  constexpr std::size_t longest = 32;
  text = text.substr(0, longest);
  std::string_view const word = text.substr(0, text.find_first_of(" \t\r\n,;|"));
  if (std::ranges::count(not_available, word) > 0) return true;
  if (word.find_first_not_of('#') == word.npos) return word != text && contains(",;", text[word.size()]);
  return word.size() > 3 && contains("!?", word.back()) &&
         std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

void replace_all(std::string& text, std::string_view old, char letter) {
  if (!contains(text, old.front())) return;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++kept) {
    bool const matches = std::string_view(text).substr(at).starts_with(old);
    text[kept] = matches ? letter : text[at];
    at += matches ? old.size() : 1;
  }
  text.resize(kept);
}

Notation notation_of(TextOptions const& options) {
  return {.decimal = options.decimal.value_or('.'),
          .missing = options.missing,
          .has_truth_values = options.dtype == boolean};
}

bool is_number(std::string_view cell, char decimal) { return spelling_of_number(cell, decimal).has_value(); }

bool has_thousands_separators(std::string_view cell) {
  std::string text(cell);
  for (char const* const space : {"\u00a0", "\u2009", "\u202f"}) replace_all(text, space, ' ');
  std::size_t const first = text.find_first_of(",. '_");
  if (first == 0 || first == text.npos || !is_digit(text[first - 1])) return false;
  char const separator = text[first];
  std::string digits = text.substr(0, first);
  std::string_view rest = std::string_view(text).substr(first);
  for (; rest.starts_with(separator); rest.remove_prefix(4)) {
    if (rest.size() < 4 || !std::ranges::all_of(rest.substr(1, 3), is_digit)) return false;
    digits += rest.substr(1, 3);
  }
  if (!rest.empty() && is_digit(rest.front())) return false;
  digits += rest;
  return is_number(digits, '.') || is_number(digits, ',');
}

std::optional<Spelling> Notation::spelling_of(std::string_view cell) const {
  if (is_missing(cell)) return Spelling{.real = "nan"};
  if (has_truth_values && lower_case(cell) == "true") return Spelling{.real = "1"};
  if (has_truth_values && lower_case(cell) == "false") return Spelling{.real = "0"};
  return spelling_of_number(cell, decimal);
}

bool Notation::is_missing(std::string_view cell) const {
  return cell == "NA" || std::ranges::any_of(missing, [&](std::string const& spelling) {
           auto const value = value_of_missing(spelling);  // -999 stands for -999.0 too.
           return cell == spelling || (value && value == value_in_digits(cell, decimal));
         });
}

bool Notation::has_numeric_missing_value() const {
  return std::ranges::any_of(missing,
                             [](auto const& spelling) { return value_of_missing(spelling).has_value(); });
}

bool Notation::resembles_number(std::string_view cell) const {
  constexpr std::string_view en_dash = "\u2013";  // A word processor's minus.
  if (cell.starts_with(en_dash)) cell.remove_prefix(en_dash.size());
  return !cell.empty() && (spelling_of(cell) || is_list_of_numbers(cell) || has_thousands_separators(cell) ||
                           (cell.front() == '#' && !starts_comment(cell)));
}

bool Notation::starts_comment(std::string_view text) const {
  auto const starts_it = [&](std::string_view cell) {
    return cell.starts_with('#') && text.starts_with(cell);
  };
  return text.starts_with('#') && !starts_with_spreadsheet_error(text) &&
         std::ranges::none_of(missing, starts_it);
}

}  // namespace transom::io
