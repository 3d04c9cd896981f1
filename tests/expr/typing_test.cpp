// The expected dtypes and values are NumPy 2's, but for the departures in docs/arithmetic.md.
#include <gtest/gtest.h>

#include <cmath>

#include "core/dtypes.hpp"
#include "helpers.hpp"

namespace transom::test {
namespace {

/// For operands whose elements are never read.
ConstView unread(DType dtype, Dims const& shape) {
  static char const nothing = 0;
  Dims zeros = shape;
  std::ranges::fill(zeros, 0);
  return {&nothing, dtype, shape, zeros};
}

/// Each is named after its dtype.
std::vector<Operand> one_of_each() {
  std::vector<Operand> operands{{"k", 3}, {"x", 2.5}, {"opaque", unread(DType::opaque(3), {2, 3})}};
  for (int type = 0; type < math::type_count; ++type) {
    DType const dtype = to_dtype(static_cast<Type>(type));
    operands.emplace_back(to_string(dtype), unread(dtype, {2, 3}));
  }
  return operands;
}

std::vector<bool> truths(std::string_view digits) {
  std::vector<bool> result;
  for (char const digit : digits) result.push_back(digit == '1');
  return result;
}

TEST(Typing, GivesNumPysDtypes) {
  std::vector<Operand> const operands = one_of_each();
  for (auto const& [dtype, texts] : std::initializer_list<std::pair<DType, std::vector<char const*>>>{
           {boolean,
            {"bool + bool", "bool * True", "~bool", "abs(bool)", "complex64 < 1", "max(bool)",
             "bool.conj()"}},
           {int8,
            {"int8 * k", "bool // bool", "bool << bool", "bool ** 2", "conj(bool)", "int8 + -128",
             "int8 * k.real"}},
           {int16, {"int8 + uint8", "where(float32, int16, 1)", "min(int16, axis=0)"}},
           {int64,
            {"uint32 - int8", "bool + 1", "bool ** 3", "sum(bool)", "sum(int8, axis=())", "int8 * asarray(k)",
             "where(bool, 1, 2)"}},
           {uint64, {"sum(uint8)", "uint64 + (2 ** 64 - 1)"}},
           {float16,
            {"float16 * x", "float16 / sqrt(64)", "float16 * maximum(k, x)", "float16 + uint8", "sqrt(int8)",
             "exp(bool)", "sum(float16)", "float16 / 100000"}},
           {bfloat16, {"bfloat16 * 1.5", "bfloat16 + int8", "sum(bfloat16)"}},
           {float32,
            {"bfloat16 + float16", "float16 + int16", "log(uint16)", "abs(complex64)", "complex64.imag",
             "float32 * (x + 1)"}},
           {float64,
            {"int8 / int8", "int8 / 300", "int64 + uint64", "float32 + int32", "int8 * x",
             "float32 * float64(sqrt(2))"}},
           {complex64, {"float16 + 1j", "bfloat16 * complex64", "complex64 + int16"}},
           {complex128, {"int8 + 1j", "complex64 + int32", "complex64 * float64"}},
           {DType::opaque(3), {"opaque.T", "transpose(opaque, (0, 1)).mT"}}}) {
    for (char const* const text : texts) {
      EXPECT_EQ(to_string(Expression(text).result(operands).dtype), to_string(dtype)) << text;
    }
  }
}

TEST(Typing, AViewOfRankZeroIsStrong) {
  EXPECT_EQ(Expression("a * k").result({{"a", unread(float32, {4})}, {"k", unread(float64, {})}}).dtype,
            float64);
}

TEST(Typing, TheDtypeOptionCastsViewsFirstAndLeavesScalarsWeak) {
  std::int8_t const a[] = {100, -100};
  std::vector<Operand> const operands{{"a", view(a, {2})}, {"k", 300}};
  EXPECT_EQ(values_of<std::int16_t>("a + a + k", operands, {.dtype = int16}),
            (std::vector<std::int16_t>{500, 100}));
  EXPECT_EQ(values_of<float>("a / 8", operands, {.dtype = float32}), (std::vector{12.5F, -12.5F}));
  EXPECT_EQ(refusal("a", operands, {.dtype = DType(DType::Kind::real, 3)}),
            "evaluate: there is no dtype of kind 4 of 3 bytes");
  EXPECT_EQ(refusal("a", operands, {.dtype = DType::opaque(1)}),
            "evaluate: the dtype option is opaque1, and int8 cannot be cast to it\n  a\n  ^");
}

TEST(Typing, TheDtypeOptionNeverLowersTheKind) {
  EXPECT_EQ(
      refusal("abs(complex64)", one_of_each(), {.dtype = float64}),
      with_carets("evaluate",
                  "complex64 is complex64, and the dtype option, float64, is of a lower kind; to lose part "
                  "of each value, cast with astype(float64)",
                  "abs(complex64)", "    ^^^^^^^^^"));
}

TEST(Typing, GivesNumPysShapes) {
  std::vector<Operand> const operands{
      {"T", unread(int8, {2, 3, 4})}, {"c", unread(int8, {3, 1})}, {"E", unread(int8, {0, 3})}};
  for (auto const& [text, shape] :
       std::initializer_list<std::pair<char const*, Dims>>{{"T + c", {2, 3, 4}},
                                                           {"c + c.T", {3, 3}},
                                                           {"T.mT", {2, 4, 3}},
                                                           {"transpose(T, (1, -1, 0))", {3, 4, 2}},
                                                           {"sum(T, axis=(0, -1))", {3}},
                                                           {"max(T, axis=1, keepdims=True)", {2, 1, 4}},
                                                           {"sum(sum(T), axis=0)", {}},
                                                           {"E + c.T", {0, 3}},
                                                           {"min(E, axis=1)", {0}},
                                                           {"T.imag", {2, 3, 4}}}) {
    EXPECT_EQ(to_string(Expression(text).result(operands).shape), to_string(shape)) << text;
  }
}

TEST(Typing, PutsACaretUnderEachMistake) {
  std::vector<Operand> operands = one_of_each();
  operands.insert(operands.end(), {{"v", unread(int8, {4})},
                                   {"E", unread(int8, {0, 3})},
                                   {"twice", 1},
                                   {"twice", 2},
                                   {"H", unread(int8, {std::int64_t{1} << 40, 1})}});
  // clang-format off
  for (auto const& [text, carets, message] : std::initializer_list<std::array<char const*, 3>>{
      {"2 * (int8 + int8.T)",
       "          ^", "shapes (2, 3) and (3, 2) do not broadcast together; is a .T missing, or one too many?"},
      {"v >= int8",
       "  ^^", "shapes (4,) and (2, 3) do not broadcast together"},
      {"where(bool, 1, v)",
       "^^^^^", "shapes (2, 3) and (4,) do not broadcast together"},
      {"sum(H + H.T)",
       "      ^", "shape (1099511627776, 1099511627776) of int8 is too large to address"},
      {"1 + flaot32",
       "    ^^^^^^^", "no operand is named 'flaot32'; did you mean 'float32'?"},
      {"-inf",
       " ^^^", "no operand is named 'inf'; the constant is np.inf"},
      {"twice",
       "^^^^^", "two operands are named 'twice'"},
      {"int8 + k * 100",
       "       ^^^^^^^", "the integer 300 is out of range for int8"},
      {"maximum(uint8, -1)",
       "               ^^", "the integer -1 is out of range for uint8"},
      {"where(bool, uint8, -1)",
       "                   ^^", "the integer -1 is out of range for uint8"},
      {"where(bool, 50 * k, int8)",
       "            ^^^^^^", "the integer 150 is out of range for int8"},
      {"int32 ** -k",
       "      ^^", "an integer cannot be raised to the negative power -3; write the exponent as a float"},
      {"-bool",
       "^", "'-' is not defined for bool; to negate a truth, write ~"},
      {"+bool",
       "^", "'+' is not defined for bool"},
      {"bool - bool",
       "     ^", "'-' is not defined for bool; write ^, or cast with astype"},
      {"float32 ^ 2",
       "        ^", "'^' is not defined for float32; a power is written **"},
      {"complex64 // 2",
       "          ^^", "'//' is not defined for complex64"},
      {"int8 & uint64",
       "     ^", "'&' is not defined for int8 and uint64, since no integer type holds both"},
      {"1 + opaque.T",
       "  ^", "opaque3 can be transposed, but not computed on"},
      {"max(v, v)",
       "       ^", "'max' takes an array and an axis; to compare two arrays, write maximum(a, b)"},
      {"sum(v, axis=1.0)",
       "            ^^^", "expected an axis, which is an integer, not '1.0'"},
      {"int8[0, 3]",
       "        ^", "index 3 is out of range for axis 1 of shape (2, 3)"},
      {"int8[[0, 1]]",
       "      ^^^^", "expected an integer, a slice, None or '...', not a list of 2"},
      {"v[v > 0]",
       "  ^^^^^", "expected an integer, a slice, None or '...', not an array of shape (4,)"},
      {"v[True]",
       "  ^^^^", "expected an integer, a slice, None or '...', not 'True'"},
      {"v[0, 0]",
       " ^^^^^^", "this indexes 2 axes, but shape (4,) has 1"},
      {"v[::0]",
       "  ^^^", "the step of a slice cannot be 0"},
      {"v.reshape(3, -1)",
       "  ^^^^^^^", "shape (4,) has 4 elements, and cannot be reshaped to (3, -1)"},
      {"concatenate([v, int8])",
       "^^^^^^^^^^^", "shapes (4,) and (2, 3) cannot be joined along axis 0"},
      {"a, b = split(v, 4); a",
       "^^^^", "there are 2 names for 4 values"},
      {"pad(v, 1, 'mean')",
       "          ^^^^^^", "expected 'constant', 'edge', 'wrap', 'reflect' or 'symmetric', not 'mean'"},
      {"v.shape * 2",
       "        ^", "'*' is not defined for a tuple or a list; write array(...) around it"},
      {"tile(v, 2 ** 60)",
       "^^^^", "shape (1152921504606846976, 4) of int8 is too large to address"},
      {"v.mT",
       "  ^^", "'mT' swaps the last two axes, but the shape is (4,)"},
      {"transpose(int8, (0,))",
       "^^^^^^^^^", "axes (0,) name 1 axes, but shape (2, 3) has 2"},
      {"int8.sum(axis=-3)",
       "     ^^^", "axis -3 is out of range for shape (2, 3)"},
      {"sum(int8, axis=(1, -1))",
       "^^^", "axes (1, -1) repeat axis 1"},
      {"max(E, axis=0)",
       "^^^", "there is no maximum of nothing, and an axis of shape (0, 3) is empty"},
  }) {
    EXPECT_EQ(refusal(text, operands), with_carets("evaluate", message, text, carets));
  }
  // clang-format on
  EXPECT_EQ(refusal("C", {{"A", 1}, {"B", 2}}),
            "evaluate: no operand is named 'C'; there are A, B\n  C\n  ^");
}

TEST(Typing, ComparesWithIntegersOutOfRange) {
  std::int8_t const a[] = {-128, 0, 127};
  for (int const k : {-300, -129, -128, 0, 127, 128, 300}) {
    std::vector<Operand> const operands{{"a", view(a, {3})}, {"k", k}};
    auto const compared = [&](std::string_view left, std::string_view op, std::string_view right) {
      return values_of<bool>(fmt::format("{} {} {}", left, op, right), operands);
    };
    for (char const* const op : {"<", "<=", ">", ">=", "==", "!="}) {
      for (std::string const& number : {std::string("k"), std::to_string(k)}) {
        EXPECT_EQ(compared("a", op, number), compared("a.astype(float)", op, number)) << op << k;
        EXPECT_EQ(compared(number, op, "a"), compared(number, op, "a.astype(float)")) << k << op;
      }
    }
  }
}

TEST(Typing, ComparesInt64WithUint64Exactly) {
  std::int64_t const s[] = {-1, INT64_MAX, INT64_MAX, INT64_MAX};
  std::uint64_t const u[] = {UINT64_MAX, INT64_MAX - 1, INT64_MAX, std::uint64_t{1} << 63};
  std::vector<Operand> const operands{{"s", view(s, {4})}, {"u", view(u, {4})}};
  for (auto const& [text, expected] : {std::pair{"s < u", "1001"},
                                       {"s <= u", "1011"},
                                       {"s > u", "0100"},
                                       {"s >= u", "0110"},
                                       {"s == u", "0010"},
                                       {"u != s", "1101"}}) {
    EXPECT_EQ(values_of<bool>(text, operands), truths(expected)) << text;
  }
}

TEST(Typing, RefusesEverySwapThatPyTorchReadsOtherwise) {
  std::vector<Operand> const operands{{"M", unread(int8, {2, 3})}, {"T", unread(int8, {2, 3, 4})}};
  for (char const* const text : {"M.transpose(0, 1)", "M.transpose(-2, -1)", "M.transpose(0, -1)",
                                 "M.transpose(-2, 1,)", "T.transpose(-2, -1)", "T.transpose(1, 0)"}) {
    EXPECT_NE(refusal(text, operands).find("write .mT"), std::string::npos) << text;
  }
  for (char const* const text :
       {"M.transpose(1, 0)", "M.transpose(-1, -2)", "M.transpose((0, 1)).T", "transpose(M, [-2, -1]).T"}) {
    EXPECT_EQ(Expression(text).result(operands).shape, (Dims{3, 2})) << text;
  }
}

TEST(Typing, SignedZerosFollowNumPy) {
  float const zero = -0.0F;
  std::vector<Operand> const operands{{"z", view(&zero, {1})}};
  EXPECT_TRUE(std::signbit(value_of<float>("z ** 0.5", operands)));
  EXPECT_FALSE(std::signbit(value_of<float>("sum(z)", operands)));
  EXPECT_TRUE(std::signbit(value_of<float>("max(z)", operands)));
}

TEST(Typing, HalfFloatsAreSummedInFloat32) {
  float const one = 1;
  EXPECT_EQ(value_of<float>("sum(a.astype(bfloat16)).astype(float32)", {{"a", view(&one, {1024}, {0})}}),
            1024);
}

}  // namespace
}  // namespace transom::test
