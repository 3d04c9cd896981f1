#include "reference/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "expr/ir/interpreter.hpp"
#include "math/apply.hpp"

namespace transom::reference {

Precision precision_of(Type type) {
  switch (math::part_type(type)) {
    case Type::float4_e2m1fn:
      return {0x1p-1, 0x1p-1, 6};
    case Type::float8_e4m3fn:
      return {0x1p-3, 0x1p-9, 448};
    case Type::float8_e4m3fnuz:
      return {0x1p-3, 0x1p-10, 240};
    case Type::float8_e5m2:
      return {0x1p-2, 0x1p-16, 57344};
    case Type::float8_e5m2fnuz:
      return {0x1p-2, 0x1p-17, 57344};
    case Type::float8_e8m0fnu:
      return {1, 0x1p-127, 0x1p127};
    case Type::float16:
      return {0x1p-10, 0x1p-24, 0x1.ffcp15};
    case Type::bfloat16:
      return {0x1p-7, 0x1p-133, 0x1.fep127};
    case Type::float32:
      return {0x1p-23, 0x1p-149, std::numeric_limits<float>::max()};
    default:
      return {0x1p-52, 0x1p-1074, std::numeric_limits<double>::max()};
  }
}

std::complex<double> to_number(Type type, Value value) {
  // These two are nearly all of the calls.
  if (type == Type::float32) return math::unpack<Type::float32>(value);
  if (type == Type::float64) return math::unpack<Type::float64>(value);
  auto const [real, imag] = math::unpack<Type::complex128>(expr::convert(type, Type::complex128, value));
  return {real, imag};
}

bool identical(Type type, Value a, Value b) {
  if (std::memcmp(&a, &b, sizeof a) == 0) return true;
  if (type == Type::boolean) return (a.unit[0] != 0) == (b.unit[0] != 0);
  if (math::is_integer(type)) return false;
  auto const same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  std::complex<double> const x = to_number(type, a);
  std::complex<double> const y = to_number(type, b);
  return same(x.real(), y.real()) && same(x.imag(), y.imag());
}

bool admits(Estimate const& estimate, Type type, Value actual) {
  if (estimate.error_bound == unbounded || identical(type, estimate.value, actual)) return true;
  return estimate.error_bound > 0 &&
         std::abs(to_number(type, actual) - to_number(type, estimate.value)) <= estimate.error_bound;
}

}  // namespace transom::reference
