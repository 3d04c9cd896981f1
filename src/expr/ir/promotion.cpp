#include "expr/ir/promotion.hpp"

#include <algorithm>
#include <array>

#include "math/apply.hpp"

namespace transom::expr {
namespace {

/// The bytes of the narrowest float that NumPy takes to hold the type, or each part of a complex one.
int float_bytes(Type type) {
  if (category_of(type) == Category::complex) return size_of(type) / 2;
  return category_of(type) == Category::real ? size_of(type) : std::min(2 * size_of(type), 8);
}

Type promote_integers(Type a, Type b) {
  if (is_signed(a) == is_signed(b)) return size_of(a) >= size_of(b) ? a : b;
  auto const [with_sign, without] = is_signed(a) ? std::pair(a, b) : std::pair(b, a);
  if (size_of(with_sign) > size_of(without)) return with_sign;
  if (without == Type::uint64) return Type::float64;
  return without == Type::uint32 ? Type::int64 : without == Type::uint16 ? Type::int32 : Type::int16;
}

/// Whether the float `a` stands for the integer or float `b` too.
bool absorbs(Type a, Type b) {
  if (is_integer(b)) return size_of(b) == 1;
  if (a == Type::bfloat16) return is_minifloat(b);
  return b == Type::float4_e2m1fn && is_minifloat(a) && a != Type::float8_e8m0fnu;
}

}  // namespace

Category category_of(Type type) {
  if (math::is_integer(type)) return Category::integer;
  if (math::is_float(type)) return Category::real;
  return type == Type::boolean ? Category::boolean : Category::complex;
}

Type default_type(Category category) {
  constexpr std::array types{Type::boolean, Type::int64, Type::float64, Type::complex128};
  return types[static_cast<std::size_t>(category)];
}

Type promote(Type a, Type b) {
  if (category_of(a) < category_of(b)) std::swap(a, b);
  if (a == b || b == Type::boolean) return a;
  if (category_of(a) == Category::integer) return promote_integers(a, b);
  int const bytes = std::max(float_bytes(a), float_bytes(b));
  if (category_of(a) == Category::complex) return bytes == 8 ? Type::complex128 : Type::complex64;
  if (absorbs(a, b)) return a;
  if (absorbs(b, a)) return b;
  return bytes == 8 ? Type::float64 : Type::float32;
}

Type promote(Op op, Type a, Type b) {
  if (traits_of(op).promotion != math::Promote::to_narrowest_float || is_inexact(a) || is_inexact(b))
    return promote(a, b);
  return promote(promote(a, Type::float16), b);
}

Type promote(Type type, Category number) {
  if (number <= category_of(type)) return type;
  return category_of(type) == Category::real ? promote(type, Type::complex64) : default_type(number);
}

std::optional<Type> working_type(Op op, Type common) {
  Type type = common;
  switch (is_inexact(common) ? math::Promote::none : traits_of(op).promotion) {
    case math::Promote::bool_to_int8:
      type = common == Type::boolean ? Type::int8 : common;
      break;
    case math::Promote::to_narrowest_float:
      type = promote(common, Type::float16);
      break;
    case math::Promote::to_float64:
      type = Type::float64;
      break;
    case math::Promote::none:
      break;
  }
  if (traits_of(op).domain == math::Domain::parts) type = promote(type, Type::float32);
  if (is_minifloat(type) && op == Op::nextafter) return std::nullopt;
  return is_defined(op, is_minifloat(type) ? Type::float32 : type) ? std::optional(type) : std::nullopt;
}

Type result_type(Op op, Type working) {
  switch (traits_of(op).gives) {
    case math::Gives::truth:
      return Type::boolean;
    case math::Gives::part:
      return part_type(working);
    case math::Gives::whole:
      return promote(working, Type::complex64);
    case math::Gives::same:
      break;
  }
  return working;
}

Type result_type(Reduce reduction, Type term) {
  if (traits_of(reduction).widening == math::Widen::none || is_inexact(term)) return term;
  return term == Type::boolean || is_signed(term) ? Type::int64 : Type::uint64;
}

Type accumulator_type(Reduce reduction, Type term) {
  if (is_minifloat(term)) term = Type::float32;
  math::Widen const widening = traits_of(reduction).widening;
  if (widening == math::Widen::none || !is_inexact(term)) return result_type(reduction, term);
  return promote(term, widening == math::Widen::float32 ? Type::float32 : Type::float64);
}

}  // namespace transom::expr
