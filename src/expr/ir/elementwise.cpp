#include "expr/ir/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "expr/ir/interpreter.hpp"
#include "expr/ir/movement.hpp"
#include "math/apply.hpp"

namespace transom::expr {
namespace {

bool is_python_integer(Term const& term) {
  return term.is_number() && category_of(term.number) == Category::integer;
}

bool is_integer_array(GraphBuilder const& graph, Term const& term) {
  return !term.is_number() && category_of(graph.type(term.node)) == Category::integer;
}

bool is_literal(Term const& term) { return term.is_number() && term.source == Term::literal; }

/// A leaf whose value is `derive(number)`. That gives nothing for a number that the graph does not suit.
/// Each way to derive one has its own `variant`.
template <class Derive>
int derived_leaf(TermBuilder& graph, Term const& term, Type type, Derive derive, int variant) {
  Value const value = std::optional<Value>(derive(term.number)).value();
  if (is_literal(term)) return graph.constant(type, value);
  auto const rule = [derive, source = term.source](ScalarProgram::Numbers numbers, ScalarProgram::Values) {
    return derive(numbers[source]);
  };
  return graph.scalar(type, value, rule, term.source, variant);
}

[[noreturn]] void fail_range(TermBuilder const& graph, Term const& term, Type type) {
  graph.site_of(term).fail("the integer {} is out of range for {}", to_integer(term.number), to_string(type));
}

int converted(TermBuilder& graph, Term const& term, Type type) {
  if (!term.is_number()) return graph.cast(term.node, type);
  auto const convert = [type](Number const& number) -> std::optional<Value> {
    if (is_integer(type) && !range_of(type).holds(to_integer(number))) return std::nullopt;
    return to_value(number, type);
  };
  if (!convert(term.number)) fail_range(graph, term, type);
  return derived_leaf(graph, term, type, convert, 0);
}

/// That of `numpy.asarray`, if an integer fits in 64 bits at all.
Type own_type(Number const& number) {
  bool const large =
      category_of(number) == Category::integer && to_integer(number) > range_of(Type::int64).most;
  return large ? Type::uint64 : default_type(category_of(number));
}

Type common_type(GraphBuilder const& graph, Term const& a, Term const& b) {
  if (a.is_number() && b.is_number())
    return default_type(std::max(category_of(a.number), category_of(b.number)));
  if (a.is_number()) return promote(graph.type(b.node), category_of(a.number));
  if (b.is_number()) return promote(graph.type(a.node), category_of(b.number));
  return promote(graph.type(a.node), graph.type(b.node));
}

Type checked_working_type(GraphBuilder const& graph, Op op, Type common) {
  if (std::optional<Type> const type = working_type(op, common)) return *type;
  std::string_view advice;
  if (op == Op::negative) advice = "; to negate a truth, write ~";
  if (op == Op::subtract) advice = "; write ^, or cast with astype";
  if (op == Op::bit_xor) advice = "; a power is written **";
  graph.site.fail("'{}' is not defined for {}{}", graph.site.spelling(), to_string(common), advice);
}

bool holds_for(Op comparison, Integer a, Integer b) {
  if (comparison == Op::less) return a < b;
  return comparison == Op::less_equal ? a <= b : (a == b) == (comparison == Op::equal);
}

/// An integer outside the array's type gives one answer for every element. It is clamped, and a flag puts
/// right the elements that equal the bound, so that the program is the same whatever the value.
int compare_with_integer(TermBuilder& graph, Op op, int array, Term const& number, bool number_first) {
  Type const type = graph.type(array);
  IntegerRange const range = range_of(type);
  auto const clamped = [range](Number const& x) {
    return std::clamp(to_integer(x), range.least, range.most);
  };
  int const bound =
      derived_leaf(graph, number, type, [=](Number const& x) { return to_value(clamped(x), type); }, 1);
  int const compared = number_first ? graph.apply(op, {bound, array}) : graph.apply(op, {array, bound});
  if (is_literal(number) && range.holds(to_integer(number.number))) return compared;
  int const flag = derived_leaf(
      graph, number, Type::boolean,
      [=](Number const& x) {
        return math::pack(number_first ? holds_for(op, to_integer(x), clamped(x))
                                       : holds_for(op, clamped(x), to_integer(x)));
      },
      2 + (static_cast<int>(op) * math::type_count + static_cast<int>(type)) * 2 + (number_first ? 1 : 0));
  return graph.apply(holds_for(op, 0, 0) ? Op::bit_and : Op::bit_or, {compared, flag});
}

/// A signed integer and a uint64 promote to float64, which would round. Compare them as uint64, unless the
/// signed one is negative.
int compare_across_signs(TermBuilder& graph, Op op, int a, int b) {
  bool const signed_first = is_signed(graph.type(a));
  int const with_sign = signed_first ? a : b;
  int const zero = graph.constant(graph.type(with_sign), {});
  int const compared = graph.apply(op, {graph.cast(a, Type::uint64), graph.cast(b, Type::uint64)});
  if (signed_first ? holds_for(op, -1, 0) : holds_for(op, 0, -1)) {
    return graph.apply(Op::bit_or, {compared, graph.apply(Op::less, {with_sign, zero})});
  }
  return graph.apply(Op::bit_and, {compared, graph.apply(Op::less_equal, {zero, with_sign})});
}

int repeated_product(TermBuilder& graph, int base, Integer exponent) {
  if (exponent == 1) return base;
  int const half = repeated_product(graph, base, exponent / 2);
  int const square = graph.apply(Op::multiply, {half, half});
  return exponent % 2 == 0 ? square : graph.apply(Op::multiply, {square, base});
}

/// NumPy's shortcuts, which are exact where `pow` may not be, and differ from it at -0.0 and -inf. Small
/// powers of integers are products too, which wrap to the same bits.
std::optional<int> literal_power(TermBuilder& graph, int base, double exponent) {
  constexpr int largest_unrolled = 16;
  Type const type = graph.type(base);
  int const most = category_of(type) == Category::integer ? largest_unrolled : 2;
  if (exponent >= 1 && exponent <= most && exponent == static_cast<int>(exponent)) {
    return repeated_product(graph, base, static_cast<int>(exponent));
  }
  if (exponent == 0.5) return graph.apply(Op::sqrt, {base});
  if (exponent != -1 || category_of(type) != Category::real) return std::nullopt;
  return graph.apply(Op::divide, {graph.constant(type, to_value(1.0, type)), base});
}

int power_node(TermBuilder& graph, Term const& a, Term const& b, Type type) {
  if (is_python_integer(b) && category_of(type) == Category::integer) {
    if (to_integer(b.number) < 0) {
      graph.site.fail("an integer cannot be raised to the negative power {}; write the exponent as a float",
                      to_integer(b.number));
    }
    graph.require(b, [](Number const& exponent) { return to_integer(exponent) >= 0; });
    // NumPy squares before it promotes.
    if (is_literal(b) && to_integer(b.number) == 2 && graph.type(a.node) == Type::boolean) type = Type::int8;
  }
  int const base = converted(graph, a, type);
  if (is_literal(b) && category_of(b.number) != Category::complex) {
    if (std::optional<int> const node = literal_power(graph, base, to_double(b.number))) return *node;
  }
  return graph.apply(Op::power, {base, converted(graph, b, type)});
}

int unary_node(TermBuilder& graph, Op op, Term const& a) {
  int const given = as_array(graph, a);
  Type const type = checked_working_type(graph, op, graph.type(given));
  int const x = graph.cast(given, type);
  if (category_of(type) != Category::complex) {
    if (op == Op::imag) return graph.constant(type, to_value(false, type), graph.shape(x));
    if (op == Op::real || op == Op::conj) return x;
    if (op == Op::abs && category_of(type) != Category::real && !is_signed(type)) return x;
  }
  return graph.apply(op, {x});
}

int binary_node(TermBuilder& graph, Op op, Term const& a, Term const& b) {
  Type const common = a.is_number() || b.is_number() ? common_type(graph, a, b)
                                                     : promote(op, graph.type(a.node), graph.type(b.node));
  bool const integers = is_integer_array(graph, a) && is_integer_array(graph, b);
  if (math::is_comparison(op)) {
    if (is_integer_array(graph, a) && is_python_integer(b))
      return compare_with_integer(graph, op, a.node, b, false);
    if (is_python_integer(a) && is_integer_array(graph, b))
      return compare_with_integer(graph, op, b.node, a, true);
    if (integers && common == Type::float64) return compare_across_signs(graph, op, a.node, b.node);
  }
  if (integers && !working_type(op, common)) {
    graph.site.fail("'{}' is not defined for {} and {}, since no integer type holds both",
                    graph.site.spelling(), to_string(graph.type(a.node)), to_string(graph.type(b.node)));
  }
  Type const type = checked_working_type(graph, op, common);
  if (op == Op::power) return power_node(graph, a, b, type);
  if (type == Type::boolean && (op == Op::add || op == Op::maximum)) op = Op::bit_or;
  if (type == Type::boolean && (op == Op::multiply || op == Op::minimum)) op = Op::bit_and;
  return graph.apply(op, {converted(graph, a, type), converted(graph, b, type)});
}

int where_node(TermBuilder& graph, Term const& condition, Term const& a, Term const& b) {
  Type const type = common_type(graph, a, b);
  return graph.apply(Op::where, {converted(graph, condition, Type::boolean), converted(graph, a, type),
                                 converted(graph, b, type)});
}

/// A vector's `.T` is itself, so transposing is only advised for matrices.
bool would_agree_transposed(Dims const& a, Dims const& b) {
  return a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0];
}

using Numbers = std::array<Number, 3>;

/// `compute(numbers, site)`, now and for any later values of the scalar operands. `variant` tells apart the
/// ways to compute with one `op`.
template <class Compute>
Term number_term(TermBuilder& graph, Op op, char variant, Arguments given, Compute compute) {
  Numbers present{};
  std::array sources{Term::literal, Term::literal, Term::literal};
  std::string key;
  append_key(key, op, variant);
  for (std::size_t at = 0; at < given.size(); ++at) {
    present[at] = given[at].number;
    sources[at] = given[at].source;
    append_key(key, sources[at], present[at].index());
    if (is_literal(given[at])) std::visit([&](auto value) { append_key(key, value); }, present[at]);
  }
  Term result = Term::of_number(compute(present, graph.site));
  if (std::ranges::all_of(given, is_literal)) return result;
  graph.graph().is_typed_by_value |= op == Op::power;
  result.source = graph.number(
      key,
      [=, category = category_of(result.number)](ScalarProgram::Numbers numbers) -> std::optional<Number> {
        Numbers now = present;
        for (std::size_t at = 0; at < now.size(); ++at) {
          if (sources[at] != Term::literal) now[at] = numbers[sources[at]];
        }
        try {
          Number const again = compute(now, Site{});
          return category_of(again) == category ? std::optional(again) : std::nullopt;
        } catch (Error const&) {
          return std::nullopt;  // Typing it afresh gives the error its caret.
        }
      });
  return result;
}

/// What NumPy's function gives, less its dtype.
Number function_of_numbers(Op op, Numbers const& given, Site const& site) {
  std::span const numbers = std::span(given).first(math::arity(op)).subspan(op == Op::where ? 1 : 0);
  Type common = Type::boolean;
  for (Number const& number : numbers)
    common = std::max(common, own_type(number), [](Type a, Type b) {
      return std::pair(category_of(a), a == Type::uint64) < std::pair(category_of(b), b == Type::uint64);
    });
  std::optional<Type> type = working_type(op, common);
  if (!type) site.fail("'{}' is not defined for {}", site.spelling(), to_string(common));
  if (is_float(*type)) type = Type::float64;
  std::array<Value, 3> values{};
  for (int at = 0; at < math::arity(op); ++at) {
    bool const is_condition = op == Op::where && at == 0;
    if (!is_condition && is_integer(*type) && !range_of(*type).holds(to_integer(given[at])))
      site.fail("the integer {} is out of range for {}", to_integer(given[at]), to_string(*type));
    values[at] = to_value(given[at], is_condition ? Type::boolean : *type);
  }
  Type const result = result_type(op, *type);
  Value const value = expr::apply(op, *type, values);
  if (result == Type::boolean) return math::unpack<Type::boolean>(value);
  if (result == Type::uint64) return Integer{math::unpack<Type::uint64>(value)};
  if (is_integer(result)) return Integer{math::unpack<Type::int64>(convert(result, Type::int64, value))};
  auto const [real, imag] = math::unpack<Type::complex128>(convert(result, Type::complex128, value));
  return is_complex(result) ? Number(std::complex(real, imag)) : Number(real);
}

/// `budget` is how many more lists and elements may be met.
int list_node(TermBuilder& graph, Term const& list, std::size_t depth, std::size_t& budget) {
  if (depth > max_rank || budget-- == 0)
    graph.site.fail("a list that stands for an array can hold at most {} values", max_items);
  if (!list.is_tuple()) return as_array(graph, list);
  if (list.items.empty()) return graph.constant(Type::float64, {}, {0});
  ++budget;
  std::vector<int> nodes;
  for (Term const& item : list.items) nodes.push_back(list_node(graph, item, depth + 1, budget));
  return stack_nodes(graph, std::move(nodes), 0);
}

/// A minifloat may have no infinity.
int widened(GraphBuilder& graph, int x) {
  return is_minifloat(graph.type(x)) ? graph.cast(x, Type::float32) : x;
}

Term rounded_parts(TermBuilder& graph, Term const& x, Term const& decimals) {
  auto const part = [&](Op op) {
    return builtin::round(graph, std::array{apply_operator(graph, op, {&x, 1}), decimals});
  };
  return apply_function(graph, Op::complex, {part(Op::real), part(Op::imag)});
}

Category kind_of(GraphBuilder const& graph, Term const& term) {
  return term.is_number() ? category_of(term.number) : category_of(graph.type(term.node));
}

Term number_or_array(TermBuilder& graph, Term const& term) {
  return term.is_number() || term.is_weak ? term : Term::of_node(as_array(graph, term));
}

/// Casts the weak arrays among the values as if they were numbers. True if all are numbers or weak.
bool settle_weak_arrays(GraphBuilder& graph, Op op, std::span<Term> values) {
  auto const strong =
      std::ranges::find_if(values, [](Term const& term) { return !term.is_number() && !term.is_weak; });
  if (strong == values.end()) return std::ranges::any_of(values, &Term::is_weak);
  for (Term& term : values) {
    if (!term.is_weak) continue;
    // An integer need not fit the array's type to be compared with it, or to divide it.
    Type const common = promote(graph.type(strong->node), kind_of(graph, term));
    if (math::is_comparison(op) && is_integer(common)) continue;
    term.node = graph.cast(term.node, op == Op::where ? common : working_type(op, common).value_or(common));
  }
  return false;
}

}  // namespace

int constant_of(GraphBuilder& graph, Type type, Number const& number) {
  return graph.constant(type, to_value(number, type));
}

int as_array(TermBuilder& graph, Term const& term) {
  if (term.kind == Term::Kind::array) return term.node;
  if (term.is_tuple()) {
    std::size_t budget = max_items;
    int const list = list_node(graph, term, 0, budget);
    // Or whatever uses it would be cut into a piece for each number.
    return std::cmp_less_equal(size_of(graph.shape(list)), max_items) ? graph.stored(list) : list;
  }
  if (!term.is_number()) graph.fail_expecting("an array or a number", term);
  Type const type = own_type(term.number);
  graph.require(term, [type](Number const& number) { return own_type(number) == type; });
  return converted(graph, term, type);
}

void check_shapes(GraphBuilder const& graph, Arguments given) {
  for (std::size_t second = 1; second < given.size(); ++second) {
    for (Term const& first : given.first(second)) {
      if (first.kind != Term::Kind::array || given[second].kind != Term::Kind::array) continue;
      Dims const a = graph.shape(first.node);
      Dims const b = graph.shape(given[second].node);
      if (shapes_agree(a, b)) continue;
      graph.site.fail("shapes {} and {} do not broadcast together{}", to_string(a), to_string(b),
                      would_agree_transposed(a, b) ? "; is a .T missing, or one too many?" : "");
    }
  }
}

Term apply_function(TermBuilder& graph, Op op, Arguments given) {
  if (std::ranges::all_of(given, &Term::is_number))
    return number_term(graph, op, 'f', given, std::bind_front(function_of_numbers, op));
  std::vector<Term> terms;
  for (Term const& term : given) terms.push_back(number_or_array(graph, term));
  check_shapes(graph, terms);
  bool const is_weak = settle_weak_arrays(graph, op, std::span(terms).subspan(op == Op::where ? 1 : 0));
  Term result = Term::of_node(terms.size() == 1   ? unary_node(graph, op, terms[0])
                              : terms.size() == 2 ? binary_node(graph, op, terms[0], terms[1])
                                                  : where_node(graph, terms[0], terms[1], terms[2]));
  result.is_weak = is_weak && graph.rank(result.node) == 0;
  return result;
}

Term apply_operator(TermBuilder& graph, Op op, Arguments given) {
  if (std::ranges::all_of(given, &Term::is_number)) {
    return number_term(graph, op, 'o', given, [op](Numbers const& x, Site const& site) {
      return math::arity(op) == 1 ? python_unary(op, x[0], site) : python_binary(op, x[0], x[1], site);
    });
  }
  if (std::ranges::count(given, Term::Kind::array, &Term::kind) != 0 ||
      std::ranges::none_of(given, &Term::is_tuple))
    return apply_function(graph, op, given);
  if (op != Op::add || !std::ranges::all_of(given, &Term::is_tuple))
    graph.site.fail("'{}' is not defined for a tuple or a list; write array(...) around it",
                    graph.site.spelling());
  std::vector<Term> items(given[0].items.begin(), given[0].items.end());
  items.insert(items.end(), given[1].items.begin(), given[1].items.end());
  Term joined = graph.tuple(std::move(items));
  joined.brackets = given[0].brackets;
  return joined;
}

Term positive(TermBuilder& graph, Term const& x) {
  if (x.is_number()) {
    return number_term(graph, Op::add, '+', {&x, 1}, [](Numbers const& given, Site const& /*site*/) {
      return category_of(given[0]) == Category::boolean ? to_integer(given[0]) : given[0];
    });
  }
  int const node = as_array(graph, x);
  if (graph.type(node) == Type::boolean)
    graph.site.fail("'{}' is not defined for bool", graph.site.spelling());
  return x.is_weak ? x : Term::of_node(node);
}

Term builtin::asarray(TermBuilder& graph, Arguments given) {
  if (given[1].is_none()) return Term::of_node(as_array(graph, given[0]));
  Type const type = graph.type_named(given[1]);
  if (given[0].is_number() && category_of(given[0].number) <= category_of(type))
    return Term::of_node(converted(graph, given[0], type));
  return Term::of_node(graph.cast(as_array(graph, given[0]), type));
}

Term builtin::conjugate(TermBuilder& graph, Arguments given) {
  Term const x = number_or_array(graph, given[0]);
  return kind_of(graph, x) == Category::boolean ? x : apply_function(graph, Op::conj, {x});
}

Term builtin::clip(TermBuilder& graph, Arguments given) {
  Term x = number_or_array(graph, given[0]);
  for (Op const op : {Op::maximum, Op::minimum}) {
    Term const& bound = given[op == Op::maximum ? 1 : 2];
    if (bound.is_none()) continue;
    // An integer that lies beyond every element's range changes nothing.
    if (is_integer_array(graph, x) && is_python_integer(bound)) {
      auto const is_idle = [op, range = range_of(graph.type(x.node))](Number const& number) {
        return op == Op::maximum ? to_integer(number) < range.least : to_integer(number) > range.most;
      };
      if (is_idle(bound.number)) {
        graph.require(bound, is_idle);
        continue;
      }
    }
    x = apply_function(graph, op, {x, bound});
  }
  return x;
}

Term builtin::round(TermBuilder& graph, Arguments given) {
  Term const x = number_or_array(graph, given[0]);
  std::int64_t const decimals = graph.integer(given[1]);
  Category const category = kind_of(graph, x);
  if (category == Category::integer && decimals >= 0) return x;
  if (decimals == 0) return apply_function(graph, Op::rint, {x});
  if (category == Category::complex) return rounded_parts(graph, x, given[1]);
  Term const scale = Term::of_number(std::pow(10.0, std::abs(decimals)));
  Term const whole = apply_function(
      graph, Op::rint, {apply_function(graph, decimals > 0 ? Op::multiply : Op::divide, {x, scale})});
  Term const result = apply_function(graph, decimals > 0 ? Op::divide : Op::multiply, {whole, scale});
  if (category != Category::integer) return result;
  return Term::of_node(graph.cast(as_array(graph, result), graph.type(as_array(graph, x))));
}

namespace {

/// Compares the size of each part with infinity, and joins the answers.
Term against_infinity(TermBuilder& graph, Term const& given, Op comparison, Op join) {
  Term x = number_or_array(graph, given);
  if (kind_of(graph, x) < Category::real)
    return apply_function(graph, comparison == Op::less ? Op::equal : Op::not_equal, {x, x});
  if (!x.is_number()) x.node = widened(graph, x.node);
  auto const test = [&](Op part) {
    Term const size = apply_function(graph, Op::abs, {apply_function(graph, part, {x})});
    return apply_function(graph, comparison,
                          {size, Term::of_number(std::numeric_limits<double>::infinity())});
  };
  if (kind_of(graph, x) == Category::real) return test(Op::real);
  return apply_function(graph, join, {test(Op::real), test(Op::imag)});
}

}  // namespace

Term builtin::isinf(TermBuilder& graph, Arguments given) {
  return against_infinity(graph, given[0], Op::equal, Op::bit_or);
}
Term builtin::isfinite(TermBuilder& graph, Arguments given) {
  return against_infinity(graph, given[0], Op::less, Op::bit_and);
}

}  // namespace transom::expr
