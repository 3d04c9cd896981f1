#include "expr/parse/lexer.hpp"
#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <string>

namespace transom::expr {
namespace {

constexpr std::string_view short_symbols = "+-*/%&|^~<>()[],.=@!?:;";
/// The last two are only there to be explained.
constexpr auto long_symbols =
    std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});

struct Advice {
  std::string_view spelling;
  std::string_view message;
};

/// For what Python, C or a word processor has, and the language has not.
constexpr auto spelling_advice = std::to_array<Advice>({
    {"and", "'and' does not work on arrays; write (a < b) & (c < d)"},
    {"&&", "'&&' is not an operator; write (a < b) & (c < d)"},
    {"or", "'or' does not work on arrays; write (a < b) | (c < d)"},
    {"||", "'||' is not an operator; write (a < b) | (c < d)"},
    {"not", "'not' does not work on arrays; write ~(a < b)"},
    {"!", "'!' is not an operator; write ~(a < b)"},
    {"if", "'if' does not work on arrays; write where(condition, a, b)"},
    {"?", "'?' is not an operator; write where(condition, a, b)"},
    {"=", "only a name can be assigned, as in x = x + 1; to compare, write '=='"},
    {"\u2212", "this is the minus sign U+2212; write '-'"},
    {"\u2013", "this is the dash U+2013; write '-'"},
    {"\u00d7", "this is the multiplication sign U+00D7; write '*'"},
    {"\u00a0", "this is the no-break space U+00A0; write a plain space"},
});

void fail_if_advised(Site const& site) {
  auto const* const found = std::ranges::find(spelling_advice, site.spelling(), &Advice::spelling);
  if (found != spelling_advice.end()) site.fail("{}", found->message);
}

[[noreturn]] void fail_character(Site site) {
  auto const [code, bytes] = first_character(site.text.substr(site.span.begin));
  site.span.end = site.span.begin + std::max<std::size_t>(bytes, 1);
  fail_if_advised(site);
  if (bytes == 0) site.fail("the byte 0x{:02X} is not UTF-8", static_cast<unsigned>(code));
  if (code > ' ' && code < 0x7f) site.fail("unexpected character '{}'", site.spelling());
  site.fail("unexpected character U+{:04X}", static_cast<unsigned>(code));
}

std::size_t end_of_line(std::string_view text, std::size_t at) {
  return std::min(text.find_first_of("\r\n", at), text.size());
}

/// Whether it has an `=` of its own outside brackets and comments.
bool assigns(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char const here = text[at];
    depth += (here == '(' || here == '[' ? 1 : 0) - (here == ')' || here == ']' ? 1 : 0);
    if (here == '#') {
      at = end_of_line(text, at);
    } else if (std::string_view("<>=!").find(here) != text.npos && text.substr(at + 1).starts_with('=')) {
      ++at;
    } else if (here == '=' && depth == 0) {
      return true;
    }
  }
  return false;
}

/// Past whitespace, comments and a backslash that ends a line.
std::size_t next_token(std::string_view text, std::size_t at, bool keeps_line_breaks) {
  while (true) {
    at = std::min(text.find_first_not_of(keeps_line_breaks ? " \t\f" : " \t\f\r\n", at), text.size());
    std::string_view const rest = text.substr(at);
    if (rest.starts_with('#')) {
      at = end_of_line(text, at);
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      at = text.find('\n', at) + 1;
    } else {
      return at;
    }
  }
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text), has_statements_(assigns(text)), next_(scan(0)) {}

Span Lexer::take() {
  Span const taken = next_.span;
  open_brackets_ += (at("(") || at("[") ? 1 : 0) - (at(")") || at("]") ? 1 : 0);
  position_ = taken.end;
  next_ = scan(position_);
  return taken;
}

bool Lexer::take_if(std::string_view spelling) {
  if (!at(spelling)) return false;
  take();
  return true;
}

void Lexer::fail_expecting(std::string_view wanted) const {
  if (next_.kind == Token::Kind::end) here().fail("expected {}, but the expression ends", wanted);
  if (next_.kind == Token::Kind::line_break) {
    site({position_, position_}).fail("expected {}, but the line ends; to go on, use parentheses", wanted);
  }
  fail_if_advised(here());
  if (next_.kind == Token::Kind::string) here().fail("expected {}, not a string", wanted);
  here().fail("expected {}, not '{}'", wanted, next_.spelling);
}

Token Lexer::scan(std::size_t from) const {
  std::size_t const begin = next_token(text_, from, has_statements_ && open_brackets_ == 0);
  if (begin == text_.size()) return {Token::Kind::end, {from, from}, {}, {}};
  std::string_view const rest = text_.substr(begin);
  auto const token = [&](Token::Kind kind, std::size_t size) {
    return Token{kind, {begin, begin + size}, rest.substr(0, size), {}};
  };

  if (rest[0] == '\r' || rest[0] == '\n') return token(Token::Kind::line_break, 1);
  if (rest.starts_with("...")) return token(Token::Kind::symbol, 3);
  if (std::size_t const size = literal_size(rest); size != 0) {
    Token number = token(Token::Kind::number, size);
    number.number = literal_value(site(number.span));
    return number;
  }
  if (is_word_character(rest[0])) {
    return token(Token::Kind::name, std::ranges::find_if_not(rest, is_word_character) - rest.begin());
  }
  if (rest[0] == '\'' || rest[0] == '"') {
    // Only a dtype, a mode or subscripts are ever quoted.
    auto const* const close = std::find_if_not(rest.begin() + 1, rest.end(), [](char letter) {
      return is_word_character(letter) || std::string_view(" ,.->").find(letter) != std::string_view::npos;
    });
    if (close != rest.end() && *close == rest[0]) return token(Token::Kind::string, close + 1 - rest.begin());
  }
  if (std::ranges::count(long_symbols, rest.substr(0, 2)) != 0) return token(Token::Kind::symbol, 2);
  if (short_symbols.find(rest[0]) != std::string_view::npos) return token(Token::Kind::symbol, 1);
  fail_character(site({begin, begin}));
}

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
