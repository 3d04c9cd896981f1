#include "io/near_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/lines.hpp"
#include "io/notation.hpp"

namespace transom::io {
namespace {

/// A character that passes for a minus or a blank on the screen.
struct Lookalike {
  std::string_view bytes;
  std::string_view name;
  char plain;
};

constexpr auto lookalikes = std::to_array<Lookalike>({{"\u2010", "a hyphen (U+2010)", '-'},
                                                      {"\u2011", "a no-break hyphen (U+2011)", '-'},
                                                      {"\u2013", "an en dash (U+2013)", '-'},
                                                      {"\u2014", "an em dash (U+2014)", '-'},
                                                      {"\u00a0", "a no-break space (U+00A0)", ' '},
                                                      {"\u2009", "a thin space (U+2009)", ' '},
                                                      {"\u200b", "a zero-width space (U+200B)", ' '},
                                                      {"\u202f", "a narrow no-break space (U+202F)", ' '},
                                                      {byte_order_mark, "a byte order mark (U+FEFF)", ' '},
                                                      {"\f", "a form feed", ' '},
                                                      {"\v", "a vertical tab", ' '}});

/// In lower case, with plain minuses and blanks.
std::string plain_form_of(std::string_view cell) {
  std::string plain = lower_case(cell);
  replace_all(plain, minus_sign, '-');
  for (Lookalike const& lookalike : lookalikes) replace_all(plain, lookalike.bytes, lookalike.plain);
  return std::string(trimmed(plain));
}

bool is_sign(std::string_view plain) { return plain == "-" || plain == "+"; }

/// Without a number in sight the separator is not known, so `plain` may be a whole row.
bool starts_with_truth_value(std::string_view plain) {
  std::string_view const word = plain.substr(0, plain.find_first_of(",;\t"));
  return word == "true" || word == "false";
}

/// Four digits make it a date, such as 2024/01.
bool is_fraction(std::string_view plain) {
  auto const is_term = [](std::string_view term) { return term.size() < 4 && is_number(term, '.'); };
  std::size_t const bar = plain.find('/');
  return bar != plain.npos && is_term(plain.substr(0, bar)) && is_term(plain.substr(bar + 1));
}

bool is_hexadecimal(std::string_view plain) {
  return plain.size() > 2 && plain.starts_with("0x") &&
         plain.find_first_not_of("0123456789abcdef", 2) == plain.npos;
}

bool has_fortran_exponent(std::string plain) {
  std::ranges::replace(plain, 'd', 'e');
  return is_number(plain, '.');
}

/// Without the signs, brackets, bounds, currencies and percent signs at either end.
std::string_view without_ornaments(std::string_view plain) {
  constexpr auto ornaments = std::to_array<std::string_view>(
      {" ",      "+",      "-",      "(",      ")",      "[",      "]",      "<",      ">",
       "=",      "~",      "%",      "$",      "'",      "*",      "\u00a3", "\u00a5", "\u00b0",
       "\u00b1", "\u2030", "\u20ac", "\u20b9", "\u2248", "\u2264", "\u2265"});
  for (std::size_t before = 0; before != plain.size();) {
    before = plain.size();
    for (std::string_view const ornament : ornaments) {
      if (plain.starts_with(ornament)) plain.remove_prefix(ornament.size());
      if (plain.ends_with(ornament)) plain.remove_suffix(ornament.size());
    }
  }
  return plain;
}

}  // namespace

bool is_near_number(std::string_view cell) {
  std::string const plain = plain_form_of(cell);
  if (is_sign(plain) || starts_with_truth_value(plain)) return true;
  std::string_view const bare = without_ornaments(plain);
  return std::ranges::any_of(bare, is_digit) &&
         (Notation().resembles_number(bare) || is_fraction(bare) || is_hexadecimal(bare) ||
          has_fortran_exponent(std::string(bare)));
}

std::string advice_on(std::string_view cell, char decimal) {
  constexpr char const* as_missing = "; if it marks a missing value, give it to --na";
  if (cell.empty()) return "; if that is a missing value, give --na ''";
  if (is_number(cell, decimal == '.' ? ',' : '.')) {
    return decimal == '.' ? "; if its comma is a decimal mark, give --decimal ,"
                          : ", since the decimal mark here is a comma";
  }
  if (has_thousands_separators(cell)) return "; thousands separators are not read";
  if (cell.starts_with('#')) return std::string(as_missing) + ", and if it is a comment, put a blank after #";
  for (auto const& [bytes, name, plain] : lookalikes) {
    if (cell.find(bytes) == cell.npos) continue;
    return fmt::format("; it holds {} in place of a {}", name, plain == '-' ? "minus" : "blank");
  }
  std::string const plain = plain_form_of(cell);
  if (starts_with_truth_value(plain)) return "; True and False are read with --dtype bool";
  if (cell == "*") return "; a common factor, as MATLAB prints one, is not read: save with writematrix";
  if (is_sign(plain) || plain.starts_with("- ") || plain.find(" + ") != plain.npos ||
      plain.find(" - ") != plain.npos) {
    return std::string("; a sign must touch its digits, as in -1 or 1+2i") + (cell == "-" ? as_missing : "");
  }
  if (Notation().resembles_number(cell)) return "; see --delimiter and --decimal";
  if (has_fortran_exponent(plain)) return "; an exponent is written with E, not D";
  if (is_near_number(cell)) return "; only plain numbers such as -1.5e3 are read";
  return is_digit(cell.front()) ? "" : as_missing;
}

}  // namespace transom::io
