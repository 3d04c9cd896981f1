// tests/numpy holds the arithmetic against NumPy. Here is what needs no oracle, and what should also run
// under the sanitizers.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "core/dtypes.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/promotion.hpp"
#include "math/apply.hpp"
#include "transom/error.hpp"

namespace transom::math {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double quiet_nan = std::numeric_limits<double>::quiet_NaN();
constexpr long long most_negative = scalar::lowest<long long>;

bool same_bits(Value a, Value b) { return std::memcmp(&a, &b, sizeof a) == 0; }

std::vector<Value> edge_values(Type type) {
  std::vector<Value> values;
  for (double const size :
       {0.0, 1.0, 2.0, 8.0, 32.0, 64.0, 0.5, 5e-324, 0x1p31, 0x1p63, 0x1p64, 1e308, inf, quiet_nan}) {
    for (double const real : {size, -size}) {
      values.push_back(
          expr::convert(Type::complex128, type, pack(Complex<double>{real, real < 0 ? 0 : size})));
    }
  }
  return values;
}

/// Back ends compare and store whole units, so the bytes beyond a value's own must be zero.
bool is_tidy(Value value, Type type) { return same_bits(value, expr::convert(type, type, value)); }

TEST(Arithmetic, EveryOperationHasATidyResultForEveryEdgeValue) {
  for (int cell = 0; cell < op_count * type_count; ++cell) {
    Op const op{cell / type_count};
    Type const type{cell % type_count};
    if (!is_defined(op, type)) {
      EXPECT_THROW((void)expr::find_operation(op, type), Error);
      continue;
    }
    Type const result = expr::result_type(op, type);
    std::vector<Value> const values = edge_values(type);
    for (Value const a : values) {
      for (Value const b : values) {
        ASSERT_TRUE(is_tidy(expr::apply(op, type, std::array{a, b, a}), result))
            << name_of(op) << ' ' << name_of(type);
      }
    }
  }
}

TEST(Arithmetic, EveryCastHasATidyResultForEveryEdgeValue) {
  for (int cell = 0; cell < type_count * type_count; ++cell) {
    Type const from{cell / type_count};
    Type const to{cell % type_count};
    for (Value const a : edge_values(from)) ASSERT_TRUE(is_tidy(expr::convert(from, to, a), to)) << cell;
  }
}

TEST(Arithmetic, IntegersHaveAResultWhereCppHasNone) {
  EXPECT_EQ(compute<Op::floor_divide>(most_negative, -1LL), most_negative);
  EXPECT_EQ(compute<Op::remainder>(most_negative, -1LL), 0);
  EXPECT_EQ(compute<Op::abs>(most_negative), most_negative);
  EXPECT_EQ(compute<Op::floor_divide>(7, 0), 0);
  EXPECT_EQ(compute<Op::floor_divide>(-7, 2), -4);
  EXPECT_EQ(compute<Op::remainder>(7, -2), -1);
  EXPECT_EQ((compute<Op::multiply, unsigned short, unsigned short>(65535, 65535)), 1);
  EXPECT_EQ(compute<Op::shift_left>(1, 32), 0);
  EXPECT_EQ(compute<Op::shift_right>(-5, -1), -1);
  EXPECT_EQ(compute<Op::power>(2, -1), 0);
  EXPECT_EQ(compute<Op::power>(-1LL, most_negative + 1), -1);
}

TEST(Arithmetic, FloatsSaturateAsIntegers) {
  EXPECT_EQ(scalar::cast<int>(0x1p31F), 2147483647);
  EXPECT_EQ(scalar::cast<int>(2147483646.9), 2147483646);
  EXPECT_EQ(scalar::cast<long long>(-inf), most_negative);
  EXPECT_EQ(scalar::cast<unsigned long long>(0x1p64), ~0ULL);
  EXPECT_EQ(scalar::cast<unsigned char>(-1.5), 0);
  EXPECT_EQ(scalar::cast<signed char>(-1.5), -1);
  EXPECT_EQ(scalar::cast<short>(quiet_nan), 0);
}

/// At each midpoint between neighbours, and one double to either side, where rounding twice goes wrong.
template <class T>
void check_every_rounding(unsigned short infinity_bits, double first_too_large) {
  for (unsigned short bits = 0; bits < infinity_bits; ++bits) {
    auto const next = static_cast<unsigned short>(bits + 1);
    double const low = scalar::widen(T{bits});
    double const high = next == infinity_bits ? first_too_large : scalar::widen(T{next});
    double const middle = (low + high) / 2;
    ASSERT_EQ(scalar::cast<T>(low).bits, bits);
    ASSERT_EQ(scalar::cast<T>(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(scalar::cast<T>(middle).bits, next & ~1);
    ASSERT_EQ(scalar::cast<T>(-std::nextafter(middle, inf)).bits, next | 0x8000);
  }
  EXPECT_EQ(scalar::cast<T>(1e300).bits, infinity_bits);
  EXPECT_EQ(scalar::cast<T>(-1e-300).bits, 0x8000);
  EXPECT_TRUE(std::isnan(scalar::widen(scalar::cast<T>(machine::float_from(0x7f800001)))));
}

TEST(Arithmetic, CastsToSixteenBitFloatsRoundOnce) {
  check_every_rounding<Float16>(0x7c00, 0x1p16);
  check_every_rounding<BFloat16>(0x7f80, 0x1p128);
  for (int top = 9; top < 63; ++top) {
    long long const tie = (1LL << top) + (1LL << (top - 8));
    EXPECT_EQ(scalar::widen(scalar::cast<BFloat16>(tie)), std::ldexp(1, top));
    EXPECT_EQ(scalar::widen(scalar::cast<BFloat16>(-tie - 1)), -std::ldexp(1 + 0x1p-7, top));
    EXPECT_EQ(scalar::widen(scalar::cast<BFloat16>(1 - tie)), -std::ldexp(1, top));
  }
}

TEST(Interpreter, RunsAProgramOnInputsScalarsAndConstants) {
  expr::Program const program{{
      {.op = Op::input, .type = Type::boolean},
      {.op = Op::cast, .type = Type::float32, .arguments = {0}},
      {.op = Op::scalar, .type = Type::float32},
      {.op = Op::subtract, .type = Type::float32, .arguments = {2, 1}},
      {.op = Op::constant, .type = Type::float32, .constant = pack(9.0F)},
      {.op = Op::where, .type = Type::float32, .arguments = {0, 3, 4}},
  }};
  auto const run = [&](unsigned byte) {
    return unpack<Type::float32>(
        expr::interpret(program, std::array{pack(byte)}, std::array{pack(2.5F)}).back());
  };
  EXPECT_EQ(run(0), 9);
  EXPECT_EQ(run(128), 1.5);
}

TEST(Interpreter, AFoldsIdentityChangesNoValue) {
  for (int index = 0; index < type_count; ++index) {
    Type const type{index};
    if (is_minifloat(type)) continue;
    for (Reduce const reduction : {Reduce::sum, Reduce::min, Reduce::max}) {
      for (Value const value : edge_values(type)) {
        Value const combined =
            expr::apply(combine_of(reduction), type, std::array{expr::identity_of(reduction, type), value});
        // Equal, unless both are NaN.
        EXPECT_TRUE(same_bits(expr::apply(Op::equal, type, std::array{combined, value}),
                              expr::apply(Op::equal, type, std::array{value, value})))
            << name_of(reduction) << ' ' << name_of(type);
      }
    }
  }
}

}  // namespace
}  // namespace transom::math
