#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <memory>
#include <vector>

#include "helpers.hpp"

namespace {

using Parsed = std::unique_ptr<transom_expression, decltype(&transom_expression_destroy)>;

Parsed parse_in_c(char const* text) {
  transom_expression* expression = nullptr;
  EXPECT_EQ(transom_expression_create(&expression, text), TRANSOM_OK) << transom_last_error();
  return {expression, transom_expression_destroy};
}

/// As a C program would: ask for the result, allocate, evaluate.
template <class T>
std::vector<T> evaluate_in_c(char const* text, std::vector<transom_operand> const& operands,
                             transom_options const* options = nullptr) {
  Parsed const expression = parse_in_c(text);
  transom_view out{};
  EXPECT_EQ(transom_expression_result(&out, expression.get(), operands.size(), operands.data(), options),
            TRANSOM_OK);
  EXPECT_EQ(out.data, nullptr);
  EXPECT_EQ(out.dtype.size, sizeof(T));
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < out.rank; ++axis) count *= out.shape[axis];
  std::vector<T> values(count);
  out.data = values.data();
  EXPECT_EQ(transom_evaluate(&out, expression.get(), operands.size(), operands.data(), options), TRANSOM_OK)
      << transom_last_error();
  return values;
}

TEST(CExpression, EvaluatesArraysInDifferentLayouts) {
  Six const data{1, 2, 3, 4, 5, 6};
  transom_view const a = matrix(data, 2, 3);
  transom_view const b = matrix(data, 3, 2);
  EXPECT_EQ(evaluate_in_c<int>("(A + B.T) * (B.T - A)",
                               {{"A", TRANSOM_OPERAND_VIEW, {&a}}, {"B", TRANSOM_OPERAND_VIEW, {&b}}}),
            (std::vector{0, 5, 16, -12, -9, 0}));

  transom_dtype const float32{TRANSOM_KIND_REAL, 4};
  transom_options options = TRANSOM_OPTIONS_INIT;
  options.dtype = &float32;
  EXPECT_EQ(evaluate_in_c<float>("sum(A / 2, axis=1)", {{"A", TRANSOM_OPERAND_VIEW, {&a}}}, &options),
            (std::vector{3.0F, 7.5F}));
  transom_dtype const truth{TRANSOM_KIND_BOOLEAN, 1};
  options.dtype = &truth;
  EXPECT_NE(outcome(transom_matmul(&a, &a, &b, &options)).find("astype(bool)"), std::string::npos);
}

TEST(CExpression, MultipliesModuloANumber) {
  Six const data{3, 4};
  Six out{};
  transom_view const row = matrix(data, 1, 2);
  transom_view const column = matrix(data, 2, 1);
  transom_view const result = matrix(out, 1, 1);
  std::uint64_t const modulus = 7;
  transom_options options = TRANSOM_OPTIONS_INIT;
  options.modulus = &modulus;
  ASSERT_EQ(transom_matmul(&result, &row, &column, &options), TRANSOM_OK);
  EXPECT_EQ(out[0], 4);
}

TEST(CExpression, TakesEveryKindOfNumber) {
  Six const data{3, 4};
  transom_view const view = matrix(data, 1, 2);
  transom_operand const a{"A", TRANSOM_OPERAND_VIEW, {&view}};
  EXPECT_EQ(evaluate_in_c<int>("A * k", {a, {"k", TRANSOM_OPERAND_BOOLEAN, {.integer = 256}}}),
            (std::vector{3, 4}));
  EXPECT_EQ(evaluate_in_c<int>("A * k", {a, {"k", TRANSOM_OPERAND_INTEGER, {.integer = -2}}}),
            (std::vector{-6, -8}));
  EXPECT_EQ(
      evaluate_in_c<std::uint64_t>("k - A.astype(uint64)",
                                   {a, {"k", TRANSOM_OPERAND_UNSIGNED_INTEGER, {.unsigned_integer = ~0ULL}}}),
      (std::vector<std::uint64_t>{~3ULL, ~4ULL}));
  EXPECT_EQ(evaluate_in_c<double>("A * k", {a, {"k", TRANSOM_OPERAND_REAL, {.real = 0.5}}}),
            (std::vector{1.5, 2.0}));
  EXPECT_EQ(
      evaluate_in_c<std::complex<double>>("A + k", {a, {"k", TRANSOM_OPERAND_COMPLEX, {.parts = {1, 2}}}}),
      (std::vector<std::complex<double>>{{4, 2}, {5, 2}}));
}

TEST(CExpression, TheResultIsOnTheDeviceOfTheOperandsThatAreUsed) {
  Six const data{};
  transom_view const unused = matrix(data, 2, 3);
  transom_view a = unused;
  a.device = {TRANSOM_DEVICE_CUDA, 7};
  std::array<transom_operand, 2> const operands{
      {{"B", TRANSOM_OPERAND_VIEW, {&unused}}, {"A", TRANSOM_OPERAND_VIEW, {&a}}}};
  transom_view out{};
  ASSERT_EQ(transom_expression_result(&out, parse_in_c("A.T > 0").get(), 2, operands.data(), nullptr),
            TRANSOM_OK);
  EXPECT_EQ(out.dtype.kind, TRANSOM_KIND_BOOLEAN);
  EXPECT_EQ((std::array{out.device.kind, out.device.index}), (std::array<int, 2>{TRANSOM_DEVICE_CUDA, 7}));
  EXPECT_EQ((std::array{out.shape[0], out.shape[1], out.byte_strides[0], out.byte_strides[1]}),
            (std::array<std::int64_t, 4>{3, 2, 2, 1}));
}

TEST(CExpression, NamesWhatIsWrong) {
  Parsed const expression = parse_in_c("A + 1");
  transom_expression* failed = expression.get();
  EXPECT_NE(outcome(transom_expression_create(&failed, "A + * B")).find('^'), std::string::npos);
  EXPECT_EQ(failed, nullptr);
  transom_expression_destroy(failed);
  EXPECT_EQ(outcome(transom_expression_create(&failed, nullptr)), "1: expression: text is null");
  EXPECT_EQ(outcome(transom_expression_create(nullptr, "A")), "1: expression: result is null");

  Six const data{};
  transom_view const a = matrix(data, 2, 3);
  auto const with = [&](transom_operand const& operand) {
    return outcome(transom_evaluate(&a, expression.get(), 1, &operand, nullptr));
  };
  EXPECT_EQ(with({nullptr, TRANSOM_OPERAND_VIEW, {&a}}), "1: evaluate: the name of operand 0 is null");
  EXPECT_EQ(with({"A", TRANSOM_OPERAND_VIEW, {nullptr}}), "1: evaluate: the view of 'A' is null");
  EXPECT_EQ(with({"A", 9, {&a}}), "1: evaluate: 'A' is of kind 9, which is no TRANSOM_OPERAND_ constant");
  EXPECT_EQ(outcome(transom_evaluate(&a, expression.get(), 1, nullptr, nullptr)),
            "1: evaluate: operands is null");
  EXPECT_EQ(outcome(transom_evaluate(&a, nullptr, 0, nullptr, nullptr)), "1: evaluate: expression is null");
  EXPECT_EQ(transom_evaluate(&a, expression.get(), 0, nullptr, nullptr), TRANSOM_INVALID_ARGUMENT);
}

TEST(CExpression, SumsOverSomeAxesOrAll) {
  Six const data{1, 2, 3, 4, 5, 6};
  transom_view const in = matrix(data, 2, 3);
  std::array<std::int64_t, 2> sums{};
  std::int64_t const rows = 2;
  std::int64_t const last = -1;
  transom_view out{};
  ASSERT_EQ(transom_make_view(&out, sums.data(), {TRANSOM_KIND_SIGNED_INTEGER, 8}, 1, &rows, nullptr, {}),
            TRANSOM_OK);
  ASSERT_EQ(transom_sum(&out, &in, 1, &last, nullptr), TRANSOM_OK);
  EXPECT_EQ(sums, (std::array<std::int64_t, 2>{6, 15}));
  out.rank = 0;
  ASSERT_EQ(transom_sum(&out, &in, 0, nullptr, nullptr), TRANSOM_OK);
  EXPECT_EQ(sums[0], 21);
  EXPECT_EQ(outcome(transom_sum(&out, &in, 1, nullptr, nullptr)), "1: sum: axes is null");
  EXPECT_EQ(outcome(transom_sum(&out, &in, 65, &last, nullptr)), "1: sum: 65 axes are more than 64");
}

}  // namespace
