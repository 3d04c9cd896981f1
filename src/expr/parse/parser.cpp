// Recursive descent over Python's grammar, with binary operators sorted out by precedence:
//
//     program    = {name {"," name} "=" items (";" | line break)} items
//     items      = ["*"] expression {"," ["*"] expression}
//     expression = unary {binary-operator unary}
//     unary      = ("+" | "-" | "~") unary | postfix ["**" unary]
//     postfix    = atom {"." attribute | "." method "(" arguments ")" | "[" subscripts "]"}
//     atom       = number | name | "(" items ")" | "[" items "]" | function "(" arguments ")" | "np."
//     constant
#include "expr/parse/parser.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "expr/parse/lexer.hpp"
#include "expr/parse/vocabulary.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::expr {
namespace {

using Form = Syntax::Form;

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  Op op;
  Form form = Form::symbol;
};

constexpr int comparison_precedence = 0;
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"==", 0, Op::equal},
    {"!=", 0, Op::not_equal},
    {"<", 0, Op::less},
    {"<=", 0, Op::less_equal},
    {">", 0, Op::less, Form::reflected},
    {">=", 0, Op::less_equal, Form::reflected},
    {"|", 1, Op::bit_or},
    {"^", 2, Op::bit_xor},
    {"&", 3, Op::bit_and},
    {"<<", 4, Op::shift_left},
    {">>", 4, Op::shift_right},
    {"+", 5, Op::add},
    {"-", 5, Op::subtract},
    {"*", 6, Op::multiply},
    {"@", 6, Op::multiply, Form::matmul},
    {"/", 6, Op::divide},
    {"//", 6, Op::floor_divide},
    {"%", 6, Op::remainder},
});

constexpr int absent = -1;

/// Each rule returns the index of the node that it has read.
class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) { syntax_.text = text; }

  Syntax whole() && {
    skip_separators();
    int result = statement();
    while (skip_separators() && lexer_.next().kind != Token::Kind::end) result = later_statement(result);
    if (lexer_.at(")") || lexer_.at("]"))
      lexer_.here().fail("this '{}' closes nothing", lexer_.next().spelling);
    if (lexer_.next().kind != Token::Kind::end) lexer_.fail_expecting("an operator");
    syntax_.result = result;
    return std::move(syntax_);
  }

 private:
  using Scope = std::map<std::string_view, int>;

  /// The left side of a binary operator, waiting for its right side to end.
  struct Waiting {
    BinaryOperator const* binary;
    Span mark;
    std::size_t begin;
    int left;
  };

  /// A call whose arguments are being read.
  struct Call {
    Word const& word;
    bool is_method;
    std::vector<Parameter> parameters = parameters_of(word);
    std::vector<int> arguments = std::vector(parameters.size(), absent);
    std::size_t positional = 0;
    bool has_taken_comma = false;  ///< After the last of several arguments that make one tuple.
  };

  /// Where the user wrote the call that a definition is standing in for.
  struct Origin {
    Span mark;
    Span extent;
  };

  bool skip_separators() {
    bool any = false;
    for (; lexer_.at(";") || lexer_.next().kind == Token::Kind::line_break; any = true) lexer_.take();
    return any;
  }

  int statement() {
    std::vector<Span> const targets = assigned_names();
    assigns_ = !targets.empty();
    int const value = items();
    syntax_.result_names.clear();
    for (Span const name : assigns_ ? targets : item_spans_) {
      std::string_view const text = name.in(syntax_.text);
      bool const is_name =
          !text.empty() && std::ranges::all_of(text, is_word_character) && literal_size(text) == 0;
      syntax_.result_names.emplace_back(is_name ? text : "");
    }
    if (targets.size() == 1) scope_[targets[0].in(syntax_.text)] = value;
    if (targets.size() > 1) unpack(targets, value);
    return value;
  }

  [[gnu::noinline]] void unpack(std::vector<Span> const& targets, int value) {
    Span const all{targets.front().begin, targets.back().end};
    int const tuple =
        add({.form = Form::unpacked, .arguments = {value}, .name = targets.size()}, all, all.begin);
    for (std::size_t at = 0; at < targets.size(); ++at) {
      int const index = add({.form = Form::literal, .number = static_cast<Integer>(at)}, all, all.begin);
      scope_[targets[at].in(syntax_.text)] = add(Form::subscript, {}, all, all.begin, {tuple, index});
    }
  }

  int later_statement(int previous) {
    if (!assigns_) {
      lexer_.site(syntax_.nodes[previous].extent)
          .fail("only the last statement can be a result; assign this one");
    }
    Site const first = lexer_.here();
    bool const is_signed = (lexer_.at("+") || lexer_.at("-")) && syntax_.text[lexer_.position() - 1] != ';';
    auto const before = std::ssize(syntax_.nodes);
    int const value = statement();
    auto const uses_previous = [&](Syntax::Node const& node) {
      return std::ranges::any_of(node.arguments, [&](int at) { return at >= previous && at < before; });
    };
    if (is_signed && std::none_of(syntax_.nodes.begin() + before, syntax_.nodes.end(), uses_previous))
      first.fail("this line begins a statement of its own; to go on with the one above, use parentheses");
    return value;
  }

  /// Takes `a, b =`, if that is what comes.
  std::vector<Span> assigned_names() {
    Lexer ahead = lexer_;
    std::vector<Span> names;
    do {
      if (ahead.next().kind != Token::Kind::name || is_reserved(ahead.next().spelling)) return {};
      names.push_back(ahead.take());
    } while (names.size() < max_items && ahead.take_if(","));
    if (!ahead.take_if("=")) return {};
    lexer_ = ahead;
    return names;
  }

  [[nodiscard]] bool at_end_of_items() const {
    Token::Kind const kind = lexer_.next().kind;
    return kind == Token::Kind::end || kind == Token::Kind::line_break || lexer_.at(";") || lexer_.at(")") ||
           lexer_.at("]");
  }

  /// A tuple, unless there is one item and no comma.
  template <class Rule>
  int listed(Rule const& item, bool is_tuple = false) {
    std::size_t const begin = lexer_.next().span.begin;
    std::vector<int> all;
    std::vector<Span> spans;
    while (!is_tuple || !at_end_of_items()) {
      if (all.size() == max_items) lexer_.here().fail("a tuple can have at most {} items", max_items);
      std::size_t const first = lexer_.next().span.begin;
      all.push_back(item());
      spans.push_back({first, lexer_.position()});
      if (!lexer_.take_if(",")) break;
      is_tuple = true;
    }
    auto const is_spread = [&](int node) { return syntax_.nodes[node].form == Form::spread; };
    if (std::ranges::any_of(all, is_spread)) spans.clear();
    // Parentheses around the only item leave the names of what is in them.
    if (spans.size() != 1 || is_tuple || !spans[0].in(lexer_.here().text).starts_with('(') ||
        syntax_.nodes[all[0]].form != Form::tuple) {
      item_spans_ = spans;
    }
    if (!is_tuple && !is_spread(all[0])) return all[0];
    return add(Form::tuple, {}, {begin, std::max(begin, lexer_.position())}, begin, std::move(all));
  }

  int items(bool is_tuple = false) {
    return listed([&] { return item(); }, is_tuple);
  }

  int item() {
    if (!lexer_.at("*")) return expression();
    Span const mark = lexer_.take();
    return add(Form::spread, {}, mark, mark.begin, {expression()});
  }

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
    for (int object = atom();;) {
      if (lexer_.at("[")) {
        Span const open = lexer_.take();
        int const index = nested(open, [&] { return listed([&] { return subscript(); }); });
        close(open);
        object = add(Form::subscript, {}, {open.begin, lexer_.position()}, begin, {object, index});
      } else if (lexer_.take_if(".")) {
        Span const name = take_name("an attribute, such as T");
        object = lexer_.at("(") ? call(word_at(lexer_.site(name), Usage::method), name, begin, object)
                                : apply(word_at(lexer_.site(name), Usage::attribute), name, begin, {object});
      } else {
        return object;
      }
    }
  }

  int subscript() {
    Span const first = lexer_.next().span;
    auto const bound = [&] {
      bool const is_left_out = lexer_.at(":") || lexer_.at(",") || lexer_.at("]");
      return is_left_out ? add(Form::none, {}, first, first.begin, {}) : expression();
    };
    int const start = lexer_.at(":") ? bound() : item();
    if (!lexer_.take_if(":")) return start;
    int const stop = bound();
    int const step = lexer_.take_if(":") ? bound() : add(Form::none, {}, first, first.begin, {});
    return add(Form::slice, {}, {first.begin, lexer_.position()}, first.begin, {start, stop, step});
  }

  int atom() {
    std::size_t const begin = lexer_.next().span.begin;
    if (lexer_.at("(") || lexer_.at("[")) {
      bool const is_list = lexer_.at("[");
      Span const open = lexer_.take();
      int const inner = nested(open, [&] { return items(is_list || lexer_.at(")")); });
      close(open);
      if (is_list) syntax_.nodes[inner].brackets = Brackets::square;
      return inner;
    }
    bool const is_qualified = take_module();
    if (lexer_.next().kind != Token::Kind::name || !lexer_.then("(")) return leaf(is_qualified, begin);
    Span const name = take_name("an operand, a number or '('");
    Site const site = lexer_.site(name);
    // `float32(2)` is a number with a dtype. Python's own `int(x)` and `float(x)` would mean something else.
    if (parse_dtype(site.spelling()) || site.spelling() == "bool_") return cast_call(name, begin);
    if (site.spelling() == "int" || site.spelling() == "float")
      site.fail("'{0}' is not a function; to cast, write x.astype({0})", site.spelling());
    return call(word_at(site, Usage::function), name, begin);
  }

  /// Takes `np.` and the like.
  bool take_module() {
    bool any = false;
    auto const is_module = [&] {
      return any ? lexer_.at("fft") || lexer_.at("linalg") : lexer_.at("np") || lexer_.at("ml_dtypes");
    };
    for (; is_module() && lexer_.then("."); any = true) {
      bool const is_linalg = lexer_.at("linalg");  // Its `trace` and the like are other functions.
      lexer_.take();
      lexer_.take();
      if (is_linalg && !lexer_.at("matrix_power"))
        lexer_.here().fail("of np.linalg, there is only matrix_power");
    }
    return any;
  }

  [[gnu::noinline]] int leaf(bool is_qualified, std::size_t begin) {
    Token const token = lexer_.next();
    Syntax::Node node{.form = Form::literal, .number = token.number};
    if (lexer_.at("True") || lexer_.at("False")) {
      node.number = lexer_.at("True");
    } else if (lexer_.at("None") || (is_qualified && lexer_.at("newaxis"))) {
      node.form = Form::none;
    } else if (lexer_.at("...")) {
      node.form = Form::ellipsis;
    } else if (token.kind == Token::Kind::string) {
      node = {.form = Form::string, .word = std::string(token.spelling.substr(1, token.spelling.size() - 2))};
    } else if (token.kind == Token::Kind::name && is_qualified) {
      if (find_type(token.spelling)) return dtype();
      node.number = constant_at(lexer_.here());
    } else if (token.kind != Token::Kind::number) {
      return named(take_name("an operand, a number or '('"));
    }
    return add(std::move(node), lexer_.take(), begin);
  }

  int named(Span mark) {
    std::string_view const name = lexer_.site(mark).spelling();
    if (auto const found = scope_.find(name); found != scope_.end()) return found->second;
    std::vector<std::string>& names = syntax_.names;
    std::size_t const place = std::ranges::find(names, name) - names.begin();
    if (place == max_operands)
      lexer_.site(mark).fail("an expression can have at most {} operands", max_operands);
    if (place == names.size()) names.emplace_back(name);
    return add({.form = Form::operand, .name = place}, mark, mark.begin);
  }

  /// Where a dtype is due, a name that stands alone is one, unless it has been assigned.
  [[gnu::noinline]] int dtype() {
    Span const name = lexer_.take();
    bool const is_quoted = !is_word_character(lexer_.site(name).spelling()[0]);
    Type const type = type_at(lexer_.site(is_quoted ? Span{name.begin + 1, name.end - 1} : name));
    return add({.form = Form::dtype, .type = type}, name, name.begin);
  }

  [[nodiscard]] bool at_dtype() const {
    Token const& token = lexer_.next();
    return token.kind == Token::Kind::string ||
           (token.kind == Token::Kind::name && !is_reserved(token.spelling) &&
            !scope_.contains(token.spelling) && !lexer_.then(".") && !lexer_.then("(") && !lexer_.then("["));
  }

  [[gnu::noinline]] int cast_call(Span name, std::size_t begin) {
    int const type = add({.form = Form::dtype, .type = type_at(lexer_.site(name))}, name, begin);
    Span const open = lexer_.take();
    int const value = nested(open, [&] { return expression(); });
    close(open);
    return add({.form = Form::call, .builtin = Builtin::asarray, .arguments = {value, type}}, name, begin);
  }

  /// A method has an `object`.
  int call(Word const& word, Span name, std::size_t begin, int object = absent) {
    Call made{word, object != absent};
    if (made.is_method) made.arguments[made.positional++] = object;
    Span const open = lexer_.take();
    while (!lexer_.at(")") && lexer_.next().kind != Token::Kind::end) {
      std::size_t const at = next_parameter(made);
      made.arguments[at] = nested(open, [&] { return argument(made, at); });
      if (made.has_taken_comma) {
        made.has_taken_comma = false;
      } else if (!lexer_.take_if(",") && !lexer_.at(")")) {
        close(open, "an operator, ',' or ')'");
      }
    }
    if (lexer_.at(")")) fill_presets(made, name);
    close(open);
    return apply(word, name, begin, std::move(made.arguments));
  }

  /// Takes `name=`, if that is what comes.
  [[gnu::noinline]] std::size_t next_parameter(Call& call) {
    Site const site = lexer_.here();
    std::vector<Parameter> const& all = call.parameters;
    std::size_t at = call.positional;
    if (lexer_.next().kind == Token::Kind::name && lexer_.then("=")) {
      auto const is_it = [&](Parameter const& one) {
        return lexer_.at(one.name) || lexer_.at(one.other_name);
      };
      at = std::ranges::find_if(all, is_it) - all.begin();
      if (at == all.size()) fail_keyword(call);
      call.positional = all.size() + 1;
      lexer_.take();
      lexer_.take();
    } else if (at >= all.size() || !all[at].is_positional) {
      site.fail("too many arguments for '{}'{}", call.word.name,
                all.back().takes_many ? "; write them as a tuple, such as (1, 0)"
                : !all.back().is_positional && all[1].name == "axis" ? "; write axis=(0, 1) or keepdims=True"
                                                                     : "");
    } else {
      ++call.positional;
    }
    if (call.arguments[at] != absent) site.fail("'{}' is given twice", all[at].name);
    return at;
  }

  [[noreturn]] void fail_keyword(Call const& call) const {
    std::vector<std::string_view> known;
    for (Parameter const& parameter : std::span(call.parameters).subspan(1)) known.push_back(parameter.name);
    std::string_view const name = lexer_.next().spelling;
    lexer_.here().fail("'{}' has no keyword '{}'{}", call.word.name, name,
                       name == "dtype" ? "; to cast, write x.astype(...)" : suggestion(name, known));
  }

  int argument(Call& call, std::size_t at) {
    if (call.parameters[at].name == "dtype" && at_dtype()) return dtype();
    bool const gathers = call.parameters[at].gathers;
    if (!gathers && (!call.parameters[at].takes_many || !call.is_method || call.positional != at + 1))
      return expression();
    std::size_t const begin = lexer_.next().span.begin;
    std::vector<int> all;
    do {
      if (all.size() == max_items) lexer_.here().fail("a tuple can have at most {} items", max_items);
      all.push_back(item());
      call.has_taken_comma = lexer_.take_if(",");
    } while (call.has_taken_comma && !lexer_.at(")") && !(gathers && lexer_.then("=")));
    if (!gathers && all.size() == 1 && syntax_.nodes[all[0]].form != Form::spread) return all[0];
    return add_bare_tuple(begin, std::move(all));
  }

  [[gnu::noinline]] int add_bare_tuple(std::size_t begin, std::vector<int> all) {
    return add({.form = Form::tuple, .arguments = std::move(all), .brackets = Brackets::none},
               {begin, lexer_.position()}, begin);
  }

  [[gnu::noinline]] void fill_presets(Call& call, Span name) {
    for (std::size_t at = 0; at < call.parameters.size(); ++at) {
      if (call.arguments[at] != absent) continue;
      Parameter const& parameter = call.parameters[at];
      if (!parameter.preset.empty()) {
        call.arguments[at] = expand(parameter.preset, {}, {name, name});
      } else if (parameter.name == "dtype") {
        lexer_.fail_expecting("a dtype, such as float32");
      } else {
        int const own = call.is_method ? 1 : 0;
        auto const needed = std::ranges::count(call.parameters, "", &Parameter::preset);
        lexer_.here().fail("'{}' needs {}, but has {}", call.word.name, counted(needed - own, "argument"),
                           at - own);
      }
    }
  }

  [[gnu::noinline]] int apply(Word const& word, Span name, std::size_t begin, std::vector<int> arguments) {
    if (word.definition.empty())
      return add({word.form, word.op, word.reduction, word.builtin, {}, {}, std::move(arguments)}, name,
                 begin);
    Scope scope;
    for (std::size_t at = 0; Parameter const& parameter : parameters_of(word))
      scope[parameter.name] = arguments[at++];
    return expand(word.definition, std::move(scope), {name, {begin, lexer_.position()}});
  }

  /// Reads one of the vocabulary's own expressions, as if it stood at `origin`.
  int expand(std::string_view text, Scope scope, Origin const& origin) {
    Lexer const lexer = std::exchange(lexer_, Lexer(text));
    std::optional<Origin> const outer = std::exchange(origin_, origin_.value_or(origin));
    std::swap(scope_, scope);
    int const value = expression();
    std::swap(scope_, scope);
    origin_ = outer;
    lexer_ = lexer;
    return value;
  }

  Span take_name(std::string_view wanted) {
    Token const& token = lexer_.next();
    if (token.kind != Token::Kind::name || is_reserved(token.spelling)) lexer_.fail_expecting(wanted);
    return lexer_.take();
  }

  void close(Span open, std::string_view wanted = {}) {
    Site const site = lexer_.site(open);
    if (lexer_.next().kind == Token::Kind::end) site.fail("this '{}' is never closed", site.spelling());
    bool const is_round = site.spelling() == "(";
    if (lexer_.take_if(is_round ? ")" : "]")) return;
    lexer_.fail_expecting(!wanted.empty() ? wanted : is_round ? "an operator or ')'" : "an operator or ']'");
  }

  /// Every cycle in the grammar passes through here, which bounds the stack.
  template <class Rule>
  int nested(Span mark, Rule const& rule) {
    if (++nesting_ > max_nesting && !origin_)
      lexer_.site(mark).fail("an expression can nest at most {} deep", max_nesting);
    int const index = rule();
    --nesting_;
    return index;
  }

  /// Not inlined, so that a node is no part of the frames that recurse.
  [[gnu::noinline]] int add(Form form, Op op, Span mark, std::size_t begin, std::vector<int> arguments) {
    return add({.form = form, .op = op, .arguments = std::move(arguments)}, mark, begin);
  }

  int add(Syntax::Node node, Span mark, std::size_t begin) {
    node.mark = origin_ ? origin_->mark : mark;
    node.extent = origin_ ? origin_->extent : Span{begin, std::max(begin, lexer_.position())};
    if (syntax_.nodes.size() == max_nodes) {
      Site{"expression", syntax_.text, node.mark}.fail(
          "an expression can have at most {} names, numbers and operations", max_nodes);
    }
    return syntax_.add(std::move(node));
  }

  Lexer lexer_;
  Syntax syntax_;
  Scope scope_;
  std::optional<Origin> origin_;
  std::vector<Waiting> waiting_;
  std::vector<Span> item_spans_;  ///< Of the list that was read last.
  bool assigns_ = false;          ///< Whether the last statement did.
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

int graft(Syntax& syntax, std::string_view text, std::initializer_list<int> nodes) {
  std::size_t const shift = syntax.text.size();
  syntax.text += text;
  Syntax const part = parse(text);
  std::vector<int> placed;
  for (Syntax::Node node : part.nodes) {
    for (int& argument : node.arguments) argument = placed[argument];
    for (Span* const span : {&node.mark, &node.extent}) *span = {span->begin + shift, span->end + shift};
    placed.push_back(node.form == Form::operand ? nodes.begin()[node.name] : syntax.add(node));
  }
  return syntax.result = placed[part.result];
}

}  // namespace transom::expr
