#include "io/npy/python_literal.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "io/malformed.hpp"

namespace transom::io {
namespace {

using Kind = Literal::Kind;

/// Python's own limit on nested brackets. It also bounds the stack of everything that walks a literal.
constexpr int max_depth = 200;

bool is_quote(char c) { return c == '\'' || c == '"'; }
bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '-' || c == '+';
}

std::string_view without_long_suffix(std::string_view word) {
  return word.ends_with('L') ? word.substr(0, word.size() - 1) : word;
}

bool is_constant(std::string_view word) {
  if (word == "True" || word == "False" || word == "None") return true;
  word = without_long_suffix(word);
  double number = 0;
  auto const parsed = std::from_chars(word.data(), word.data() + word.size(), number);
  return parsed.ec != std::errc::invalid_argument && parsed.ptr == word.data() + word.size();
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Literal whole() {
    Literal literal = value(0);
    skip_whitespace();
    if (at_ < text_.size()) expected("the end");
    return literal;
  }

 private:
  Literal value(int depth) {
    if (depth > max_depth) malformed("the header nests more than {} brackets", max_depth);
    skip_whitespace();
    std::size_t const start = at_;
    Literal literal = take('(')   ? container(Kind::tuple, ')', depth)
                      : take('[') ? container(Kind::list, ']', depth)
                      : take('{') ? container(Kind::dict, '}', depth)
                                  : word_or_string();
    if (literal.source.empty()) literal.source = text_.substr(start, at_ - start);
    return literal;
  }

  Literal container(Kind kind, char closer, int depth) {
    Literal literal{.kind = kind, .source = {}, .items = {}};
    while (!take(closer)) {
      literal.items.push_back(value(depth + 1));
      if (kind == Kind::dict) {
        if (!take(':')) expected("':'");
        literal.items.push_back(value(depth + 1));
      }
      if (take(',')) continue;
      if (!take(closer)) expected(fmt::format("',' or '{}'", closer));
      // It is the comma that makes a tuple: (3) is 3.
      if (kind == Kind::tuple && literal.items.size() == 1) return std::move(literal.items[0]);
      break;
    }
    return literal;
  }

  Literal word_or_string() {
    std::size_t const start = at_;
    while (is_in_word(peek())) ++at_;
    std::string_view const word = text_.substr(start, at_ - start);
    bool const is_string = is_quote(peek()) && (word.empty() || word == "u" || word == "b");
    if (is_string) {
      skip_string();
    } else if (!is_constant(word)) {
      at_ = start;
      expected("a value");
    }
    return {.kind = is_string ? Kind::string : Kind::word, .source = {}, .items = {}};
  }

  void skip_string() {
    char const quote = text_[at_++];
    for (; peek() != quote; ++at_) {
      if (peek() == '\\') ++at_;
      if (peek() == '\0' || peek() == '\n') expected("a closing quote");
    }
    ++at_;
  }

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  void skip_whitespace() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(char wanted) {
    skip_whitespace();
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (at_ >= text_.size()) malformed("the header is malformed: it ends where {} is expected", what);
    malformed("the header is malformed: expected {} at \"{}\"", what, excerpt(text_.substr(at_)));
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

void append_python(std::string& text, Literal const& literal) {
  if (literal.kind == Kind::word || literal.kind == Kind::string) {
    text += without_long_suffix(literal.source);
    return;
  }
  text += literal.source.front();
  for (std::size_t index = 0; index < literal.items.size(); ++index) {
    if (index > 0) text += literal.kind == Kind::dict && index % 2 == 1 ? ": " : ", ";
    append_python(text, literal.items[index]);
  }
  if (literal.kind == Kind::tuple && literal.items.size() == 1) text += ',';
  text += literal.source.back();
}

}  // namespace

Literal parse_literal(std::string_view text) { return Parser(text).whole(); }

std::string_view unquoted(Literal const& literal) {
  if (literal.kind != Kind::string) return {};
  std::size_t const start = literal.source.find_first_of("'\"") + 1;
  return literal.source.substr(start, literal.source.size() - start - 1);
}

std::optional<std::int64_t> to_integer(Literal const& literal) {
  std::string_view const digits = without_long_suffix(literal.source);
  std::int64_t number = 0;
  auto const parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size()) return std::nullopt;
  return number;
}

std::string to_python(Literal const& literal) {
  std::string text;
  append_python(text, literal);
  return text;
}

}  // namespace transom::io
