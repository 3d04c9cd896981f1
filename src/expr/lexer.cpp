#include "expr/lexer.hpp"

#include <algorithm>
#include <array>

#include "expr/literal.hpp"

namespace transom::expr {
namespace {

constexpr std::string_view blanks = " \t\r\n\f";
constexpr std::string_view short_symbols = "+-*/%&|^~<>()[],.=@!?:";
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
    {"=", "an expression cannot assign; write only the right-hand side, or '==' to compare"},
    {"[", "indexing and lists are not supported; pass the part that you want as an operand"},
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

}  // namespace

Span Lexer::take() {
  Span const taken = next_.span;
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
  fail_if_advised(here());
  if (next_.kind == Token::Kind::string) here().fail("expected {}, not a string", wanted);
  here().fail("expected {}, not '{}'", wanted, next_.spelling);
}

Token Lexer::scan(std::size_t from) const {
  std::size_t const begin = text_.find_first_not_of(blanks, from);
  if (begin == std::string_view::npos) return {Token::Kind::end, {from, from}, {}, {}};
  std::string_view const rest = text_.substr(begin);
  auto const token = [&](Token::Kind kind, std::size_t size) {
    return Token{kind, {begin, begin + size}, rest.substr(0, size), {}};
  };

  if (std::size_t const size = literal_size(rest); size != 0) {
    Token number = token(Token::Kind::number, size);
    number.number = literal_value(site(number.span));
    return number;
  }
  if (is_word_character(rest[0])) {
    return token(Token::Kind::name, std::ranges::find_if_not(rest, is_word_character) - rest.begin());
  }
  if (rest[0] == '\'' || rest[0] == '"') {
    // Only a dtype is ever quoted.
    auto const* const close = std::find_if_not(rest.begin() + 1, rest.end(), is_word_character);
    if (close != rest.end() && *close == rest[0]) return token(Token::Kind::string, close + 1 - rest.begin());
  }
  if (std::ranges::count(long_symbols, rest.substr(0, 2)) != 0) return token(Token::Kind::symbol, 2);
  if (short_symbols.find(rest[0]) != std::string_view::npos) return token(Token::Kind::symbol, 1);
  fail_character(site({begin, begin}));
}

}  // namespace transom::expr
