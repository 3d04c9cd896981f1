// Recursive descent over Python's grammar, with binary operators sorted out by precedence:
//
//     results    = expression {"," expression}
//     expression = unary {binary-operator unary}
//     unary      = ("+" | "-" | "~") unary | postfix ["**" unary]
//     postfix    = atom {"." attribute | "." method "(" settings ")"}
//     atom       = number | operand | "(" expression ")" | ["np."] function "(" arguments ")" | "np."
//     constant
#include "expr/parse/parser.hpp"
#include <algorithm>
#include "expr/parse/lexer.hpp"
#include "expr/parse/vocabulary.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::expr {
namespace {

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  Op op;
  Syntax::Form form = Syntax::Form::symbol;
};

constexpr int comparison_precedence = 0;
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"==", 0, Op::equal},
    {"!=", 0, Op::not_equal},
    {"<", 0, Op::less},
    {"<=", 0, Op::less_equal},
    {">", 0, Op::less, Syntax::Form::reflected},
    {">=", 0, Op::less_equal, Syntax::Form::reflected},
    {"|", 1, Op::bit_or},
    {"^", 2, Op::bit_xor},
    {"&", 3, Op::bit_and},
    {"<<", 4, Op::shift_left},
    {">>", 4, Op::shift_right},
    {"+", 5, Op::add},
    {"-", 5, Op::subtract},
    {"*", 6, Op::multiply},
    {"@", 6, Op::multiply, Syntax::Form::matmul},
    {"/", 6, Op::divide},
    {"//", 6, Op::floor_divide},
    {"%", 6, Op::remainder},
});

/// Each rule returns the index of the node that it has read.
class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) { syntax_.text = text; }

  Syntax whole() && {
    for (int result = expression(); lexer_.at(","); result = expression()) {
      syntax_.leading_results.push_back(result);
      if (syntax_.leading_results.size() == max_results)
        lexer_.here().fail("an expression can have at most {} results", max_results);
      lexer_.take();
    }
    if (lexer_.at(")")) lexer_.here().fail("this ')' closes nothing");
    if (lexer_.next().kind != Token::Kind::end) lexer_.fail_expecting("an operator");
    return std::move(syntax_);
  }

 private:
  using Form = Syntax::Form;

  /// The left side of a binary operator, waiting for its right side to end.
  struct Waiting {
    BinaryOperator const* binary;
    Span mark;
    std::size_t begin;
    int left;
  };

  /// With a stack of its own, and not a call for each level of precedence, to spare a small thread's.
  int expression() {
    std::size_t const outer = waiting_.size();
    for (bool compared = false;;) {
      std::size_t begin = lexer_.next().span.begin;
      int value = unary();
      auto const* const next =
          std::ranges::find(binary_operators, lexer_.next().spelling, &BinaryOperator::spelling);
      bool const ends = next == binary_operators.end();
      while (waiting_.size() > outer && (ends || waiting_.back().binary->precedence >= next->precedence)) {
        Waiting const& last = waiting_.back();
        begin = last.begin;
        value = add(last.binary->form, last.binary->op, last.mark, begin, {last.left, value});
        waiting_.pop_back();
      }
      if (ends) return value;
      if (next->precedence == comparison_precedence && std::exchange(compared, true)) {
        lexer_.here().fail("comparisons cannot be chained; write (a < b) & (b < c), with the parentheses");
      }
      waiting_.push_back({next, lexer_.take(), begin, value});
    }
  }

  int unary() {
    std::size_t const begin = lexer_.next().span.begin;
    if (lexer_.at("+") || lexer_.at("-") || lexer_.at("~")) {
      Form const form = lexer_.at("+") ? Form::positive : Form::symbol;
      Op const op = lexer_.at("~") ? Op::invert : Op::negative;
      Span const mark = lexer_.take();
      return add(form, op, mark, begin, {nested(mark, [&] { return unary(); })});
    }
    int const base = postfix();
    if (!lexer_.at("**")) return base;
    Span const mark = lexer_.take();
    return add(Form::symbol, Op::power, mark, begin, {base, nested(mark, [&] { return unary(); })});
  }

  int postfix() {
    std::size_t const begin = lexer_.next().span.begin;
    int object = atom();
    while (lexer_.take_if(".")) {
      Span const name = take_name("an attribute, such as T");
      if (lexer_.at("(")) {
        object = call(method_at(lexer_.site(name)), name, begin, object);
      } else {
        Word const word = attribute_at(lexer_.site(name));
        object = add(word.form, word.op, name, begin, {object});
      }
    }
    return object;
  }

  int atom() {
    std::size_t const begin = lexer_.next().span.begin;
    if (lexer_.next().kind == Token::Kind::number) return literal(lexer_.next().number, begin);
    if (lexer_.at("True") || lexer_.at("False")) return literal(lexer_.at("True"), begin);
    if (lexer_.at("(")) {
      Span const open = lexer_.take();
      int const inner = nested(open, [&] { return expression(); });
      close(open);
      return inner;
    }
    if (lexer_.at("np") && lexer_.then(".")) {
      lexer_.take();
      lexer_.take();
      if (lexer_.next().kind == Token::Kind::name && !lexer_.then("(")) {
        return literal(constant_at(lexer_.here()), begin);
      }
    }
    Span const name = take_name("an operand, a number or '('");
    return lexer_.at("(") ? call(function_at(lexer_.site(name)), name, begin) : operand(name);
  }

  int literal(Number number, std::size_t begin) {
    int const index = add(Form::literal, Op::constant, lexer_.take(), begin, {});
    syntax_.nodes[index].number = number;
    return index;
  }

  int operand(Span mark) {
    std::vector<std::string>& names = syntax_.names;
    std::string_view const name = mark.in(syntax_.text);
    std::size_t const place = std::ranges::find(names, name) - names.begin();
    if (place == max_operands)
      lexer_.site(mark).fail("an expression can have at most {} operands", max_operands);
    if (place == names.size()) names.emplace_back(name);
    int const index = add(Form::operand, Op::input, mark, mark.begin, {});
    syntax_.nodes[index].name = place;
    return index;
  }

  /// A method has an `object`.
  int call(Word const& word, Span name, std::size_t begin, std::optional<int> object = std::nullopt) {
    Span const open = lexer_.take();
    std::array<int, 3> arguments{object.value_or(0)};
    for (int count = object ? 1 : 0; count < word.arrays; ++count) {
      if (lexer_.at(")")) {
        lexer_.here().fail("'{}' needs {} argument{}, but has {}", word.name, word.arrays,
                           word.arrays == 1 ? "" : "s", count);
      }
      arguments[count] = nested(open, [&] { return expression(); });
      if (!lexer_.take_if(",") && !lexer_.at(")")) close(open, "an operator, ',' or ')'");
    }
    int const index = add(word.form, word.op, name, begin, arguments);
    syntax_.nodes[index].reduction = word.reduction;
    parse_settings(lexer_, word, object.has_value(), syntax_.nodes[index]);
    close(open, "',' or ')'");
    syntax_.nodes[index].extent.end = lexer_.position();
    return index;
  }

  Span take_name(std::string_view wanted) {
    Token const& token = lexer_.next();
    if (token.kind != Token::Kind::name || is_reserved(token.spelling)) lexer_.fail_expecting(wanted);
    return lexer_.take();
  }

  void close(Span open, std::string_view wanted = "an operator or ')'") {
    if (lexer_.next().kind == Token::Kind::end) lexer_.site(open).fail("this '(' is never closed");
    if (!lexer_.take_if(")")) lexer_.fail_expecting(wanted);
  }

  /// Every cycle in the grammar passes through here, which bounds the stack.
  template <class Rule>
  int nested(Span mark, Rule const& rule) {
    if (++nesting_ > max_nesting)
      lexer_.site(mark).fail("an expression can nest at most {} deep", max_nesting);
    int const index = rule();
    --nesting_;
    return index;
  }

  /// Not inlined, so that a node is no part of the frames that recurse.
  [[gnu::noinline]] int add(Form form, Op op, Span mark, std::size_t begin, std::array<int, 3> arguments) {
    if (syntax_.nodes.size() == max_nodes) {
      lexer_.site(mark).fail("an expression can have at most {} names, numbers and operations", max_nodes);
    }
    syntax_.nodes.push_back(
        {.form = form, .op = op, .mark = mark, .extent = {begin, lexer_.position()}, .arguments = arguments});
    return static_cast<int>(syntax_.nodes.size()) - 1;
  }

  Lexer lexer_;
  Syntax syntax_;
  std::vector<Waiting> waiting_;
  int nesting_ = 0;
};

}  // namespace

Syntax parse(std::string_view text) {
  if (text.size() > max_text_bytes) {
    fail(ErrorCode::invalid_argument, "expression: the text has {} bytes, and the limit is {}", text.size(),
         max_text_bytes);
  }
  os::IeeeMode const ieee;
  return Parser(text).whole();
}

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
