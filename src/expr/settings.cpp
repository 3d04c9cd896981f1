#include "expr/settings.hpp"

#include <algorithm>

namespace transom::expr {
namespace {

/// Only the first may be given without its name.
std::vector<std::string_view> settings_of(Syntax::Form form) {
  if (form == Syntax::Form::reduction) return {"axis", "keepdims"};
  if (form == Syntax::Form::transpose) return {"axes"};
  if (form == Syntax::Form::cast) return {"dtype"};
  return {};
}

std::int64_t parse_axis(Lexer& lexer, Word const& word) {
  bool const negative = lexer.take_if("-");
  if (!negative) lexer.take_if("+");
  Token const& token = lexer.next();
  if (token.kind != Token::Kind::number || category_of(token.number) != Category::integer) {
    bool const is_value = token.kind == Token::Kind::number || token.kind == Token::Kind::name;
    if (is_value && (word.op == Op::minimum || word.op == Op::maximum)) {
      lexer.here().fail("'{}' takes an array and an axis; to compare two arrays, write {}(a, b)", word.name,
                        name_of(word.op));
    }
    lexer.fail_expecting("an axis, which is an integer");
  }
  Integer const axis = negative ? -to_integer(token.number) : to_integer(token.number);
  constexpr auto most = static_cast<Integer>(max_rank);
  if (axis < -most || axis >= most) {
    lexer.here().fail("axis {} is out of range: an array can have at most {} axes", axis, max_rank);
  }
  lexer.take();
  return static_cast<std::int64_t>(axis);
}

/// Up to `close`, which is left.
std::vector<std::int64_t> parse_axis_list(Lexer& lexer, Word const& word, std::string_view close) {
  std::vector<std::int64_t> axes;
  while (!lexer.at(close)) {
    if (axes.size() == max_rank) lexer.here().fail("an array can have at most {} axes", max_rank);
    axes.push_back(parse_axis(lexer, word));
    if (!lexer.take_if(",") && !lexer.at(close)) lexer.fail_expecting(fmt::format("',' or '{}'", close));
  }
  return axes;
}

/// `spread` allows `x.transpose(1, 0)`.
void parse_axes(Lexer& lexer, Word const& word, bool spread, Syntax::Node& call) {
  if (lexer.take_if("None")) return;
  if (lexer.at("(") || lexer.at("[")) {
    std::string_view const close = lexer.at("(") ? ")" : "]";
    lexer.take();
    call.axes = parse_axis_list(lexer, word, close);
    lexer.take();
  } else {
    call.axes = spread ? parse_axis_list(lexer, word, ")") : std::vector{parse_axis(lexer, word)};
    call.bare_axes = true;
  }
}

bool parse_flag(Lexer& lexer) {
  if (lexer.take_if("True") || lexer.take_if("1")) return true;
  if (lexer.take_if("False") || lexer.take_if("0")) return false;
  lexer.fail_expecting("True or False");
}

Type parse_type(Lexer& lexer) {
  if (lexer.next().kind == Token::Kind::string) {
    Span const quoted = lexer.take();
    return type_at(lexer.site({quoted.begin + 1, quoted.end - 1}));
  }
  if (lexer.take_if("np") && !lexer.take_if(".")) lexer.fail_expecting("'.'");
  if (lexer.next().kind != Token::Kind::name) lexer.fail_expecting("a dtype, such as float32");
  return type_at(lexer.site(lexer.take()));
}

/// Takes `name=`.
std::string_view parse_keyword(Lexer& lexer, Word const& word, std::span<std::string_view const> known) {
  std::string_view const name = lexer.next().spelling;
  if (std::ranges::count(known, name) == 0) {
    lexer.here().fail("'{}' has no keyword '{}'{}", word.name, name,
                      name == "dtype" ? "; to cast, write x.astype(...)" : suggestion(name, known));
  }
  lexer.take();
  lexer.take();
  return name;
}

}  // namespace

void parse_settings(Lexer& lexer, Word const& word, bool is_method, Syntax::Node& call) {
  std::vector<std::string_view> const known = settings_of(word.form);
  std::vector<std::string_view> given;
  while (!lexer.at(")") && lexer.next().kind != Token::Kind::end) {
    Site const site = lexer.here();
    bool const named = lexer.next().kind == Token::Kind::name && lexer.then("=");
    if (!named && (known.empty() || !given.empty())) {
      site.fail("too many arguments for '{}'{}", word.name,
                word.form == Syntax::Form::reduction   ? "; write axis=(0, 1) or keepdims=True"
                : word.form == Syntax::Form::transpose ? "; write the axes as a tuple, such as (1, 0)"
                                                       : "");
    }
    std::string_view const name = named ? parse_keyword(lexer, word, known) : known.front();
    if (std::ranges::count(given, name) != 0) site.fail("'{}' is given twice", name);
    given.push_back(name);

    if (name == "keepdims") {
      call.keepdims = parse_flag(lexer);
    } else if (name == "dtype") {
      call.type = parse_type(lexer);
    } else {
      parse_axes(lexer, word, is_method && !named && name == "axes", call);
    }
    if (!lexer.take_if(",")) break;
  }
  if (word.form == Syntax::Form::cast && given.empty()) lexer.fail_expecting("a dtype, such as float32");
}

}  // namespace transom::expr
