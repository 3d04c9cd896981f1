#include "expr/elementwise.hpp"

#include <algorithm>

#include "expr/interpreter.hpp"
#include "portable/apply.hpp"

namespace transom::expr {
namespace {

bool is_python_integer(Term const& term) {
  return term.is_number() && category_of(term.number) == Category::integer;
}

bool is_integer_array(TreeBuilder const& tree, Term const& term) {
  return !term.is_number() && category_of(tree.type(term.node)) == Category::integer;
}

bool is_literal(Term const& term) { return term.is_number() && term.varying.empty(); }

/// A leaf whose value is worked out from the number `source`.
int derived_leaf(TreeBuilder& tree, Term const& source, Type type, Value value, ScalarOrigin origin = {}) {
  return is_literal(source) ? tree.constant(type, value) : tree.scalar(type, value, origin);
}

[[noreturn]] void fail_range(TreeBuilder const& tree, Term const& term, Type type) {
  Site site = tree.site();
  site.span = term.span;
  site.fail("the integer {} is out of range for {}", to_integer(term.number), to_string(type));
}

int converted(TreeBuilder& tree, Term const& term, Type type) {
  if (!term.is_number()) return tree.cast(term.node, type);
  if (category_of(type) == Category::integer && !range_of(type).holds(to_integer(term.number))) {
    fail_range(tree, term, type);
  }
  return derived_leaf(tree, term, type, to_value(term.number, type), {.text = term.varying});
}

/// That of `numpy.asarray`, if an integer fits in 64 bits at all.
Type own_type(Number const& number) {
  bool const large =
      category_of(number) == Category::integer && to_integer(number) > range_of(Type::int64).most;
  return large ? Type::uint64 : default_type(category_of(number));
}

Type common_type(TreeBuilder const& tree, Term const& a, Term const& b) {
  if (a.is_number() && b.is_number())
    return default_type(std::max(category_of(a.number), category_of(b.number)));
  if (a.is_number()) return promote(tree.type(b.node), category_of(a.number));
  if (b.is_number()) return promote(tree.type(a.node), category_of(b.number));
  return promote(tree.type(a.node), tree.type(b.node));
}

Type checked_working_type(TreeBuilder const& tree, Op op, Type common) {
  if (std::optional<Type> const type = working_type(op, common)) return *type;
  std::string_view advice;
  if (op == Op::negative) advice = "; to negate a truth, write ~";
  if (op == Op::subtract) advice = "; write ^, or cast with astype";
  if (op == Op::bit_xor) advice = "; a power is written **";
  tree.site().fail("'{}' is not defined for {}{}", tree.site().spelling(), to_string(common), advice);
}

bool holds_for(Op comparison, Integer a, Integer b) {
  if (comparison == Op::less) return a < b;
  return comparison == Op::less_equal ? a <= b : (a == b) == (comparison == Op::equal);
}

/// An integer outside the array's type gives one answer for every element. It is clamped, and a flag puts
/// right the elements that equal the bound, so that the program is the same whatever the value.
int compare_with_integer(TreeBuilder& tree, Op op, int array, Term const& number, bool number_first) {
  Type const type = tree.type(array);
  IntegerRange const range = range_of(type);
  Integer const value = to_integer(number.number);
  Integer const clamped = std::clamp(value, range.least, range.most);
  int const bound = derived_leaf(tree, number, type, to_value(clamped, type));
  int const compared = number_first ? tree.apply(op, {bound, array}) : tree.apply(op, {array, bound});
  if (is_literal(number) && value == clamped) return compared;

  bool const at_bound = number_first ? holds_for(op, value, clamped) : holds_for(op, clamped, value);
  int const flag = derived_leaf(tree, number, Type::boolean, to_value(at_bound, Type::boolean));
  return tree.apply(holds_for(op, 0, 0) ? Op::bit_and : Op::bit_or, {compared, flag});
}

/// A signed integer and a uint64 promote to float64, which would round. Compare them as uint64, unless the
/// signed one is negative.
int compare_across_signs(TreeBuilder& tree, Op op, int a, int b) {
  bool const signed_first = is_signed(tree.type(a));
  int const with_sign = signed_first ? a : b;
  int const zero = tree.constant(tree.type(with_sign), {});
  int const compared = tree.apply(op, {tree.cast(a, Type::uint64), tree.cast(b, Type::uint64)});
  if (signed_first ? holds_for(op, -1, 0) : holds_for(op, 0, -1)) {
    return tree.apply(Op::bit_or, {compared, tree.apply(Op::less, {with_sign, zero})});
  }
  return tree.apply(Op::bit_and, {compared, tree.apply(Op::less_equal, {zero, with_sign})});
}

int repeated_product(TreeBuilder& tree, int base, Integer exponent) {
  if (exponent == 1) return base;
  int const half = repeated_product(tree, base, exponent / 2);
  int const square = tree.apply(Op::multiply, {half, half});
  return exponent % 2 == 0 ? square : tree.apply(Op::multiply, {square, base});
}

/// NumPy's shortcuts, which are exact where `pow` may not be, and differ from it at -0.0 and -inf. Small
/// powers of integers are products too, which wrap to the same bits.
std::optional<int> literal_power(TreeBuilder& tree, int base, double exponent) {
  constexpr int largest_unrolled = 16;
  Type const type = tree.type(base);
  int const most = category_of(type) == Category::integer ? largest_unrolled : 2;
  if (exponent >= 1 && exponent <= most && exponent == static_cast<int>(exponent)) {
    return repeated_product(tree, base, static_cast<int>(exponent));
  }
  if (exponent == 0.5) return tree.apply(Op::sqrt, {base});
  if (exponent != -1 || category_of(type) != Category::real) return std::nullopt;
  return tree.apply(Op::divide, {tree.constant(type, to_value(1.0, type)), base});
}

int power_node(TreeBuilder& tree, Term const& a, Term const& b, Type type) {
  if (is_python_integer(b) && category_of(type) == Category::integer) {
    if (to_integer(b.number) < 0) {
      tree.site().fail("an integer cannot be raised to the negative power {}; write the exponent as a float",
                       to_integer(b.number));
    }
    // NumPy squares before it promotes.
    if (is_literal(b) && to_integer(b.number) == 2 && tree.type(a.node) == Type::boolean) type = Type::int8;
  }
  int const base = converted(tree, a, type);
  if (is_literal(b) && category_of(b.number) != Category::complex) {
    if (std::optional<int> const node = literal_power(tree, base, to_double(b.number))) return *node;
  }
  return tree.apply(Op::power, {base, converted(tree, b, type)});
}

}  // namespace

int as_array(TreeBuilder& tree, Term const& term) {
  return term.is_number() ? converted(tree, term, own_type(term.number)) : term.node;
}

int unary_node(TreeBuilder& tree, Op op, Term const& a) {
  int const given = as_array(tree, a);
  Type const type = checked_working_type(tree, op, tree.type(given));
  int const x = tree.cast(given, type);
  if (category_of(type) != Category::complex) {
    if (op == Op::imag) return tree.constant(type, {}, tree.shape(x));
    if (op == Op::real || op == Op::conj) return x;
    if (op == Op::abs && category_of(type) != Category::real && !is_signed(type)) return x;
  }
  return tree.apply(op, {x});
}

int binary_node(TreeBuilder& tree, Op op, Term const& a, Term const& b) {
  Type const common = common_type(tree, a, b);
  bool const integers = is_integer_array(tree, a) && is_integer_array(tree, b);
  if (portable::is_comparison(op)) {
    if (is_integer_array(tree, a) && is_python_integer(b))
      return compare_with_integer(tree, op, a.node, b, false);
    if (is_python_integer(a) && is_integer_array(tree, b))
      return compare_with_integer(tree, op, b.node, a, true);
    if (integers && common == Type::float64) return compare_across_signs(tree, op, a.node, b.node);
  }
  if (integers && !working_type(op, common)) {
    tree.site().fail("'{}' is not defined for {} and {}, since no integer type holds both",
                     tree.site().spelling(), to_string(tree.type(a.node)), to_string(tree.type(b.node)));
  }
  Type const type = checked_working_type(tree, op, common);
  if (op == Op::power) return power_node(tree, a, b, type);
  if (type == Type::boolean && (op == Op::add || op == Op::maximum)) op = Op::bit_or;
  if (type == Type::boolean && (op == Op::multiply || op == Op::minimum)) op = Op::bit_and;
  return tree.apply(op, {converted(tree, a, type), converted(tree, b, type)});
}

int where_node(TreeBuilder& tree, Term const& condition, Term const& a, Term const& b) {
  Type const type = common_type(tree, a, b);
  return tree.apply(Op::where, {converted(tree, condition, Type::boolean), converted(tree, a, type),
                                converted(tree, b, type)});
}

}  // namespace transom::expr
