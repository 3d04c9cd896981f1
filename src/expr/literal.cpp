#include "expr/literal.hpp"

#include <clocale>
#include <cstdlib>
#include <string>

namespace transom::expr {
namespace {

constexpr int not_a_digit = 36;

int digit_value(char character) {
  if (character >= '0' && character <= '9') return character - '0';
  char const letter = static_cast<char>(character | 0x20);
  return letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : not_a_digit;
}

/// 10 if there is no prefix.
int base_of(std::string_view text) {
  int const letter = text.size() >= 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

[[noreturn]] void fail_malformed(Site const& site) { site.fail("'{}' is not a number", site.spelling()); }

/// An underscore stands before a digit, and after another or after the prefix of a base.
std::string without_underscores(Site const& site, int base) {
  std::string_view const text = site.spelling();
  std::string kept;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '_') {
      kept += text[at];
      continue;
    }
    bool const after_digit = digit_value(text[at - 1]) < base || (base != 10 && at == 2);
    if (!after_digit || at + 1 == text.size() || digit_value(text[at + 1]) >= base) fail_malformed(site);
  }
  return kept;
}

Integer integer_value(std::string_view digits, int base, Site const& site) {
  if (digits.empty()) fail_malformed(site);
  Integer value = 0;
  for (char const digit : digits) {
    if (digit_value(digit) >= base) fail_malformed(site);
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit_value(digit), &value)) {
      site.fail("this integer needs more than 128 bits; write it as a float");
    }
  }
  if (base == 10 && digits[0] == '0' && value != 0)
    site.fail("an integer cannot begin with 0; octal is 0o17");
  return value;
}

/// Not `from_chars`, which gives no value for 1e999 or 1e-999, where Python gives infinity and 0.
double float_value(std::string const& text, Site const& site) {
  static auto* const c_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  double const value = ::strtod_l(text.c_str(), &end, c_locale);
  if (*end != '\0') fail_malformed(site);
  return value;
}

}  // namespace

bool is_word_character(char character) { return digit_value(character) != not_a_digit || character == '_'; }

std::size_t literal_size(std::string_view text) {
  auto const at = [&](std::size_t index) { return index < text.size() ? text[index] : '\0'; };
  if (digit_value(at(at(0) == '.' ? 1 : 0)) >= 10) return 0;
  std::size_t size = 0;
  auto const skip_digits = [&] {
    while (digit_value(at(size)) < 10 || at(size) == '_') ++size;
  };
  skip_digits();
  if (at(size) == '.') ++size;
  skip_digits();
  if ((at(size) | 0x20) == 'e' && (at(size + 1) == '+' || at(size + 1) == '-')) size += 2;
  while (is_word_character(at(size))) ++size;
  return size;
}

Number literal_value(Site const& site) {
  int const base = base_of(site.spelling());
  std::string text = without_underscores(site, base);
  if (base != 10) return integer_value(std::string_view(text).substr(2), base, site);
  if (text.back() == 'j' || text.back() == 'J') {
    text.pop_back();
    return std::complex<double>(0, float_value(text, site));
  }
  if (text.find_first_of(".eE") != std::string::npos) return float_value(text, site);
  return integer_value(text, base, site);
}

}  // namespace transom::expr
