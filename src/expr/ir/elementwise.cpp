#include "expr/ir/elementwise.hpp"

#include <algorithm>

#include "expr/ir/interpreter.hpp"
#include "math/apply.hpp"

namespace transom::expr {
namespace {

bool is_python_integer(Term const& term) {
  return term.is_number() && category_of(term.number) == Category::integer;
}

bool is_integer_array(GraphBuilder const& graph, Term const& term) {
  return !term.is_number() && category_of(graph.type(term.node)) == Category::integer;
}

bool is_literal(Term const& term) { return term.is_number() && term.varying.empty(); }

/// A leaf whose value is `derive(number)`. That gives nothing for a number that the graph does not suit.
template <class Derive>
int derived_leaf(GraphBuilder& graph, Term const& term, Type type, Derive derive, ScalarOrigin origin = {}) {
  Value const value = std::optional<Value>(derive(term.number)).value();
  if (is_literal(term)) return graph.constant(type, value);
  auto const rule = [derive, source = term.source](ScalarProgram::Numbers numbers, ScalarProgram::Values) {
    return derive(numbers[source]);
  };
  return graph.scalar(type, value, rule, origin);
}

/// The graph suits only the values of `term` for which `holds(number)`.
template <class Holds>
void require(GraphBuilder& graph, Term const& term, Holds holds) {
  if (is_literal(term)) return;
  graph.scalars().add_number([holds, source = term.source](ScalarProgram::Numbers numbers) {
    return holds(numbers[source]) ? std::optional(numbers[source]) : std::nullopt;
  });
}

[[noreturn]] void fail_range(GraphBuilder const& graph, Term const& term, Type type) {
  Site site = graph.site();
  site.span = term.span;
  site.fail("the integer {} is out of range for {}", to_integer(term.number), to_string(type));
}

int converted(GraphBuilder& graph, Term const& term, Type type) {
  if (!term.is_number()) return graph.cast(term.node, type);
  auto const convert = [type](Number const& number) -> std::optional<Value> {
    if (is_integer(type) && !range_of(type).holds(to_integer(number))) return std::nullopt;
    return to_value(number, type);
  };
  if (!convert(term.number)) fail_range(graph, term, type);
  return derived_leaf(graph, term, type, convert, {.text = term.varying});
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
  graph.site().fail("'{}' is not defined for {}{}", graph.site().spelling(), to_string(common), advice);
}

bool holds_for(Op comparison, Integer a, Integer b) {
  if (comparison == Op::less) return a < b;
  return comparison == Op::less_equal ? a <= b : (a == b) == (comparison == Op::equal);
}

/// An integer outside the array's type gives one answer for every element. It is clamped, and a flag puts
/// right the elements that equal the bound, so that the program is the same whatever the value.
int compare_with_integer(GraphBuilder& graph, Op op, int array, Term const& number, bool number_first) {
  Type const type = graph.type(array);
  IntegerRange const range = range_of(type);
  auto const clamped = [range](Number const& x) {
    return std::clamp(to_integer(x), range.least, range.most);
  };
  int const bound =
      derived_leaf(graph, number, type, [=](Number const& x) { return to_value(clamped(x), type); });
  int const compared = number_first ? graph.apply(op, {bound, array}) : graph.apply(op, {array, bound});
  if (is_literal(number) && range.holds(to_integer(number.number))) return compared;
  int const flag = derived_leaf(graph, number, Type::boolean, [=](Number const& x) {
    return math::pack(number_first ? holds_for(op, to_integer(x), clamped(x))
                                   : holds_for(op, clamped(x), to_integer(x)));
  });
  return graph.apply(holds_for(op, 0, 0) ? Op::bit_and : Op::bit_or, {compared, flag});
}

/// A signed integer and a uint64 promote to float64, which would round. Compare them as uint64, unless the
/// signed one is negative.
int compare_across_signs(GraphBuilder& graph, Op op, int a, int b) {
  bool const signed_first = is_signed(graph.type(a));
  int const with_sign = signed_first ? a : b;
  int const zero = graph.constant(graph.type(with_sign), {});
  int const compared = graph.apply(op, {graph.cast(a, Type::uint64), graph.cast(b, Type::uint64)});
  if (signed_first ? holds_for(op, -1, 0) : holds_for(op, 0, -1)) {
    return graph.apply(Op::bit_or, {compared, graph.apply(Op::less, {with_sign, zero})});
  }
  return graph.apply(Op::bit_and, {compared, graph.apply(Op::less_equal, {zero, with_sign})});
}

int repeated_product(GraphBuilder& graph, int base, Integer exponent) {
  if (exponent == 1) return base;
  int const half = repeated_product(graph, base, exponent / 2);
  int const square = graph.apply(Op::multiply, {half, half});
  return exponent % 2 == 0 ? square : graph.apply(Op::multiply, {square, base});
}

/// NumPy's shortcuts, which are exact where `pow` may not be, and differ from it at -0.0 and -inf. Small
/// powers of integers are products too, which wrap to the same bits.
std::optional<int> literal_power(GraphBuilder& graph, int base, double exponent) {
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

int power_node(GraphBuilder& graph, Term const& a, Term const& b, Type type) {
  if (is_python_integer(b) && category_of(type) == Category::integer) {
    if (to_integer(b.number) < 0) {
      graph.site().fail("an integer cannot be raised to the negative power {}; write the exponent as a float",
                        to_integer(b.number));
    }
    require(graph, b, [](Number const& exponent) { return to_integer(exponent) >= 0; });
    // NumPy squares before it promotes.
    if (is_literal(b) && to_integer(b.number) == 2 && graph.type(a.node) == Type::boolean) type = Type::int8;
  }
  int const base = converted(graph, a, type);
  if (is_literal(b) && category_of(b.number) != Category::complex) {
    if (std::optional<int> const node = literal_power(graph, base, to_double(b.number))) return *node;
  }
  return graph.apply(Op::power, {base, converted(graph, b, type)});
}

}  // namespace

int as_array(GraphBuilder& graph, Term const& term) {
  if (!term.is_number()) return term.node;
  Type const type = own_type(term.number);
  require(graph, term, [type](Number const& number) { return own_type(number) == type; });
  return converted(graph, term, type);
}

int unary_node(GraphBuilder& graph, Op op, Term const& a) {
  int const given = as_array(graph, a);
  Type const type = checked_working_type(graph, op, graph.type(given));
  int const x = graph.cast(given, type);
  if (category_of(type) != Category::complex) {
    if (op == Op::imag) return graph.constant(type, {}, graph.shape(x));
    if (op == Op::real || op == Op::conj) return x;
    if (op == Op::abs && category_of(type) != Category::real && !is_signed(type)) return x;
  }
  return graph.apply(op, {x});
}

int binary_node(GraphBuilder& graph, Op op, Term const& a, Term const& b) {
  Type const common = common_type(graph, a, b);
  bool const integers = is_integer_array(graph, a) && is_integer_array(graph, b);
  if (math::is_comparison(op)) {
    if (is_integer_array(graph, a) && is_python_integer(b))
      return compare_with_integer(graph, op, a.node, b, false);
    if (is_python_integer(a) && is_integer_array(graph, b))
      return compare_with_integer(graph, op, b.node, a, true);
    if (integers && common == Type::float64) return compare_across_signs(graph, op, a.node, b.node);
  }
  if (integers && !working_type(op, common)) {
    graph.site().fail("'{}' is not defined for {} and {}, since no integer type holds both",
                      graph.site().spelling(), to_string(graph.type(a.node)), to_string(graph.type(b.node)));
  }
  Type const type = checked_working_type(graph, op, common);
  if (op == Op::power) return power_node(graph, a, b, type);
  if (type == Type::boolean && (op == Op::add || op == Op::maximum)) op = Op::bit_or;
  if (type == Type::boolean && (op == Op::multiply || op == Op::minimum)) op = Op::bit_and;
  return graph.apply(op, {converted(graph, a, type), converted(graph, b, type)});
}

int where_node(GraphBuilder& graph, Term const& condition, Term const& a, Term const& b) {
  Type const type = common_type(graph, a, b);
  return graph.apply(Op::where, {converted(graph, condition, Type::boolean), converted(graph, a, type),
                                 converted(graph, b, type)});
}

}  // namespace transom::expr
