#include "io/numbers/notation.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>

#include "io/lines.hpp"

namespace transom::io {
namespace {

/// As R, pandas, SQL and spreadsheets write one.
constexpr auto missing_values =
    std::to_array<std::string_view>({"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "None"});

/// Takes a real number off the front of `text`, which is in lower case. Empty if there is none.
std::string take_real(std::string_view& text) {
  std::string_view const rest = text.substr(text.starts_with('+') ? 1 : 0);
  double value = 0;
  char const* const end = fast_float::from_chars(rest.begin(), rest.end(), value).ptr;
  std::string real(rest.begin(), end);
  if (real.empty()) return real;
  text = {end, text.end()};
  // An old Microsoft C library writes 1.#INF00 and -1.#IND.
  for (std::string_view const word : {"#inf", "#ind", "#qnan", "#snan"}) {
    if (!text.starts_with(word) || (real != "1." && real != "-1.")) continue;
    text.remove_prefix(std::min(text.find_first_not_of("0e+", word.size()), text.size()));
    return real.substr(0, real.size() - 2) + (word == "#inf" ? "inf" : "nan");
  }
  return real;
}

std::optional<Spelling> spelling_of_number(std::string_view cell, char decimal) {
  if (cell.empty() || (static_cast<signed char>(cell[0]) > '9' && !contains("iInN", cell[0])))
    return std::nullopt;
  std::string plain = lower_case(cell);
  replace_all(plain, minus_sign, '-');
  // "1." is a number, but "1," is a number and a comma.
  if (decimal != '.' && (contains(plain, '.') || plain.back() == decimal)) return std::nullopt;
  std::ranges::replace(plain, decimal, '.');
  if (!contains(plain, 'i')) std::ranges::replace(plain, 'd', 'e');  // Fortran's exponent.
  std::string_view rest = plain;
  // Python brackets a complex number. An accountant brackets a loss, so a real one must not pass.
  if (rest.starts_with('(') && rest.ends_with("j)")) rest = rest.substr(1, rest.size() - 2);
  auto const is_unit = [&] { return rest == "j" || rest == "i"; };
  std::string first = rest.starts_with("+-") ? "" : take_real(rest);
  if (first.empty()) return std::nullopt;
  if (rest.empty()) return Spelling{.real = std::move(first)};
  if (is_unit()) return Spelling{.real = "0", .imaginary = std::move(first)};
  if (!contains("+-", rest.front())) return std::nullopt;
  std::string second = take_real(rest);  // It may follow "+-", as in older files of `numpy.savetxt`.
  if (second.empty() || !is_unit()) return std::nullopt;
  return Spelling{.real = std::move(first), .imaginary = std::move(second)};
}

std::optional<double> value_in_digits(std::string_view cell, char decimal) {
  auto const spelling = spelling_of_number(cell, decimal);
  if (!spelling || !spelling->imaginary.empty() || contains(spelling->real, 'n')) return std::nullopt;
  double value = 0;
  fast_float::from_chars(spelling->real.data(), spelling->real.data() + spelling->real.size(), value);
  return value;
}

std::optional<double> value_of_missing(std::string_view spelling) {
  return value_in_digits(spelling, contains(spelling, ',') ? ',' : '.');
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
  return {.decimal = options.decimal.value_or(options.thousands == '.' ? ',' : '.'),
          .thousands = options.thousands,
          .missing = options.missing,
          .has_truth_values = options.dtype == boolean};
}

bool is_number(std::string_view cell, char decimal) { return spelling_of_number(cell, decimal).has_value(); }

bool has_thousands(std::string_view cell, char mark) {
  constexpr std::string_view digits = "0123456789";
  std::size_t const first = cell.find_first_of(digits);
  std::size_t at = cell.find_first_not_of(digits, first);
  if (at == cell.npos || at - first > 3 || cell[first] == '0' || cell[at] != mark) return false;
  if (first > 0 && contains(".,", cell[first - 1])) return false;
  for (; at < cell.size() && cell[at] == mark; at += 4) {
    if (std::min(cell.find_first_not_of(digits, at + 1), cell.size()) != at + 4) return false;
  }
  return at == cell.size() ||
         (contains(".,", cell[at]) && cell.find_first_not_of(digits, at + 1) == cell.npos);
}

std::optional<Spelling> Notation::spelling_of(std::string_view cell) const {
  if (is_missing(cell)) return Spelling{.real = "nan"};
  if (has_truth_values && lower_case(cell) == "true") return Spelling{.real = "1"};
  if (has_truth_values && lower_case(cell) == "false") return Spelling{.real = "0"};
  if (!thousands || !has_thousands(cell, *thousands)) return spelling_of_number(cell, decimal);
  std::string digits(cell);
  std::erase(digits, *thousands);
  return spelling_of_number(digits, decimal);
}

bool Notation::is_missing(std::string_view cell) const {
  return std::ranges::count(missing_values, cell) != 0 ||
         std::ranges::any_of(missing, [&](std::string const& spelling) {
           auto const value = value_of_missing(spelling);  // -999 stands for -999.0 too.
           return cell == spelling || (value && value == value_in_digits(cell, decimal));
         });
}

bool Notation::has_numeric_missing_value() const {
  return std::ranges::any_of(missing,
                             [](auto const& spelling) { return value_of_missing(spelling).has_value(); });
}

}  // namespace transom::io
