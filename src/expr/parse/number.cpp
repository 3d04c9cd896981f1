#include "expr/parse/number.hpp"

#include <array>
#include <cmath>
#include <compare>
#include <cstring>

#include "expr/ir/interpreter.hpp"
#include "math/apply.hpp"

namespace transom::expr {
namespace {

using Complex = std::complex<double>;
using Magnitude = unsigned __int128;

constexpr int integer_bits = 128;

template <class T>
Value bits_of(T number) {
  Value value{};
  std::memcpy(&value, &number, sizeof number);
  return value;
}

/// Where no error is due, Python's floats behave as NumPy's do.
template <class T>
T as_numpy_does(Op op, T a, T b) {
  Value const value = apply(op, *to_type(dtype_of<T>()), std::array{bits_of(a), bits_of(b)});
  T result;
  std::memcpy(static_cast<void*>(&result), &value, sizeof result);
  return result;
}

[[noreturn]] void fail_overflow(Site const& site) {
  site.fail("this integer needs more than {} bits; write one of the numbers as a float", integer_bits);
}

Integer checked(Op op, Integer a, Integer b, Site const& site) {
  Integer result = 0;
  bool const overflow = op == Op::add        ? __builtin_add_overflow(a, b, &result)
                        : op == Op::subtract ? __builtin_sub_overflow(a, b, &result)
                                             : __builtin_mul_overflow(a, b, &result);
  if (overflow) fail_overflow(site);
  return result;
}

Integer checked_power(Integer base, Integer exponent, Site const& site) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = checked(Op::multiply, result, base, site);
    if (exponent > 1) base = checked(Op::multiply, base, base, site);
  }
  return result;
}

/// Rounded once, which dividing two rounded doubles is not: long division, until the quotient has more bits
/// than a double and its lowest can stand for the remainder.
double true_quotient(Integer a, Integer b) {
  auto const magnitude = [](Integer x) { return x < 0 ? -static_cast<Magnitude>(x) : x; };
  Magnitude const divisor = magnitude(b);
  Magnitude quotient = magnitude(a) / divisor;
  Magnitude rest = magnitude(a) % divisor;
  int exponent = 0;
  for (; rest != 0 && quotient >> 56 == 0; --exponent) {
    rest *= 2;
    quotient = 2 * quotient + (rest >= divisor ? 1 : 0);
    if (rest >= divisor) rest -= divisor;
  }
  double const result = std::ldexp(static_cast<double>(quotient | (rest != 0 ? 1 : 0)), exponent);
  return (a < 0) != (b < 0) ? -result : result;
}

Integer shifted(Op op, Integer a, Integer count, Site const& site) {
  if (count < 0) site.fail("the shift count {} is negative", count);
  if (op == Op::shift_right) return a >> std::min<Integer>(count, integer_bits - 1);
  return a == 0 ? 0 : checked(Op::multiply, a, checked_power(2, count, site), site);
}

Number integer_arithmetic(Op op, Integer a, Integer b, Site const& site) {
  // The most negative integer over -1 overflows, even for the remainder.
  auto const truncated_rest = [&] { return b == -1 ? 0 : a % b; };
  auto const rounded_up = [&] { return truncated_rest() != 0 && (a < 0) != (b < 0); };
  switch (op) {
    case Op::divide:
      return true_quotient(a, b);
    case Op::floor_divide:
      return b == -1 ? checked(Op::subtract, 0, a, site) : a / b - (rounded_up() ? 1 : 0);
    case Op::remainder:
      return truncated_rest() + (rounded_up() ? b : 0);
    case Op::power:
      if (b < 0) return std::pow(static_cast<double>(a), static_cast<double>(b));
      return checked_power(a, b, site);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::shift_left:
    case Op::shift_right:
      return shifted(op, a, b, site);
    default:
      return checked(op, a, b, site);
  }
}

Number real_power(double a, double b, Site const& site) {
  bool const finite = std::isfinite(a) && std::isfinite(b);
  if (finite && a < 0 && b != std::floor(b)) return as_numpy_does<Complex>(Op::power, a, b);
  double const result = std::pow(a, b);
  if (finite && std::isinf(result)) site.fail("this power is too large for a float");
  return result;
}

/// Exact, even between an integer and a float that it would round to. Imaginary parts are ignored.
std::partial_ordering real_order(Number const& a, Number const& b) {
  double const x = to_complex(a).real();
  double const y = to_complex(b).real();
  bool const a_whole = category_of(a) <= Category::integer;
  bool const b_whole = category_of(b) <= Category::integer;
  if (x != y || (!a_whole && !b_whole)) return x <=> y;
  // The largest integers round up to a float that is no `Integer`.
  if (a_whole != b_whole && x == std::ldexp(1.0, integer_bits - 1)) return b_whole <=> a_whole;
  return (a_whole ? to_integer(a) : static_cast<Integer>(x)) <=>
         (b_whole ? to_integer(b) : static_cast<Integer>(y));
}

bool python_comparison(Op op, Number const& a, Number const& b) {
  std::partial_ordering const order = real_order(a, b);
  if (op == Op::less) return std::is_lt(order);
  if (op == Op::less_equal) return std::is_lteq(order);
  return (std::is_eq(order) && to_complex(a).imag() == to_complex(b).imag()) == (op == Op::equal);
}

void check_python_has(Op op, Category category, Site const& site) {
  if (category <= Category::integer) return;
  bool const ordered = op == Op::less || op == Op::less_equal;
  if (!math::is_defined(op, default_type(category)) || (ordered && category == Category::complex)) {
    site.fail("'{}' is not defined for a {}", site.spelling(),
              category == Category::real ? "float" : "complex number");
  }
}

bool divides_by_zero(Op op, Complex a, Complex b) {
  if (op == Op::power) return a == 0.0 && ((b.real() < 0 && std::isfinite(b.real())) || b.imag() != 0);
  return (op == Op::divide || op == Op::floor_divide || op == Op::remainder) && b == 0.0;
}

}  // namespace

Number to_number(Scalar const& scalar) {
  return std::visit([](auto value) -> Number { return value; }, scalar);
}

Integer to_integer(Number const& number) {
  return category_of(number) == Category::boolean ? std::get<bool>(number) : std::get<Integer>(number);
}

double to_double(Number const& number) {
  if (category_of(number) == Category::real) return std::get<double>(number);
  return static_cast<double>(to_integer(number));
}

Complex to_complex(Number const& number) {
  return category_of(number) == Category::complex ? std::get<Complex>(number) : to_double(number);
}

IntegerRange range_of(Type integer_type) {
  Integer const count = Integer{1} << 8 * math::size_of(integer_type);
  return is_signed(integer_type) ? IntegerRange{-count / 2, count / 2 - 1} : IntegerRange{0, count - 1};
}

Value to_value(Number const& number, Type type) {
  switch (category_of(type)) {
    case Category::boolean:
      return bits_of(to_complex(number) != 0.0);
    case Category::integer:
      return convert(Type::uint64, type, bits_of(static_cast<std::uint64_t>(to_integer(number))));
    case Category::real:
      return convert(Type::float64, type, bits_of(to_double(number)));
    default:
      return convert(Type::complex128, type, bits_of(to_complex(number)));
  }
}

Number python_unary(Op op, Number const& a, Site const& site) {
  check_python_has(op, category_of(a), site);
  if (category_of(a) <= Category::integer) {
    Integer const x = to_integer(a);
    if (op == Op::negative) return checked(Op::subtract, 0, x, site);
    return op == Op::invert ? ~x : op == Op::real ? x : 0;
  }
  Complex const x = to_complex(a);
  if (op != Op::negative) return op == Op::real ? x.real() : x.imag();
  return category_of(a) == Category::real ? Number(-x.real()) : Number(-x);
}

Number python_binary(Op op, Number const& a, Number const& b, Site const& site) {
  Category const category = std::max(category_of(a), category_of(b));
  check_python_has(op, category, site);
  if (math::is_comparison(op)) return python_comparison(op, a, b);
  if (divides_by_zero(op, to_complex(a), to_complex(b))) site.fail("division by zero");
  if (category == Category::complex) return as_numpy_does(op, to_complex(a), to_complex(b));
  if (category == Category::real) {
    if (op == Op::power) return real_power(to_double(a), to_double(b), site);
    return as_numpy_does(op, to_double(a), to_double(b));
  }
  Number const result = integer_arithmetic(op, to_integer(a), to_integer(b), site);
  bool const logical = op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
  return logical && category == Category::boolean ? Number(to_integer(result) != 0) : result;
}

}  // namespace transom::expr
