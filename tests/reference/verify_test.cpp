// tests/numpy shows that `verify` accepts NumPy's results for random expressions. These show where it draws
// the line.
#include "reference/verify.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "exec/evaluate.hpp"
#include "reference/backend.hpp"

namespace transom::reference {
namespace {

constexpr float float_nan = std::numeric_limits<float>::quiet_NaN();
constexpr float float_inf = std::numeric_limits<float>::infinity();

template <class T>
Verdict judge(char const* text, std::vector<float> const& x, T const result) {
  ConstView const operand = view(x.data(), x.size() == 1 ? Dims{} : Dims{x.size()});
  return verify(view(&result, {}), Expression(text), {{"x", operand}});
}

template <class T>
bool accepts(char const* text, std::vector<float> const& x, T result) {
  Verdict const verdict = judge(text, x, result);
  EXPECT_EQ(verdict.undecided, 0) << text;
  return verdict.wrong == 0;
}

float steps_from(float value, int steps) {
  while (steps-- > 0) value = std::nextafter(value, float_inf);
  return value;
}

TEST(Verify, DemandsTheBitsThatArePromised) {
  float const right = std::sqrt(2.0F) / 3;
  EXPECT_TRUE(accepts("sqrt(x) / 3", {2}, right));
  EXPECT_FALSE(accepts("sqrt(x) / 3", {2}, steps_from(right, 1)));
  EXPECT_FALSE(accepts("-x", {0}, 0.0F));
  EXPECT_TRUE(accepts("x / x", {0}, -float_nan));
  EXPECT_FALSE(accepts("x + x", {1}, float_nan));
  EXPECT_FALSE(accepts("x.astype(int64)", {0x1p60}, (std::int64_t{1} << 60) + 1));
}

TEST(Verify, ComparesOpaqueElementsByteByByte) {
  auto const matrix = [](char const* bytes) { return ConstView(bytes, DType::opaque(3), {2, 2}); };
  auto const verdict_on = [&](char const* result) {
    return verify(matrix(result), Expression("x.T"), {{"x", matrix("abcdefghijkl")}});
  };
  EXPECT_EQ(verdict_on("abcghidefjkl").wrong, 0);
  EXPECT_EQ(verdict_on("abcghidxfjkl").example, "element (1, 0, 1) is 120, but should be 101");
}

TEST(Verify, AllowsAFunctionItsErrorAndNoMore) {
  EXPECT_TRUE(accepts("exp(x)", {1}, steps_from(std::exp(1.0F), 4)));
  EXPECT_FALSE(accepts("exp(x)", {1}, steps_from(std::exp(1.0F), 20)));
  EXPECT_FALSE(accepts("exp(x)", {1}, float_nan));
  EXPECT_FALSE(accepts("exp(x)", {100}, 1e38F));
  EXPECT_FALSE(accepts("log(x)", {-1}, 0.0F));
  EXPECT_TRUE(accepts("minimum(x, -x)", {0}, 0.0F));
  EXPECT_TRUE(accepts("minimum(x, -x)", {0}, -0.0F));
  EXPECT_FALSE(accepts("minimum(x, -x)", {0}, 1e-45F));
}

TEST(Verify, FollowsAnErrorThroughCancellationAndDecisions) {
  EXPECT_TRUE(accepts("exp(x) - 1", {1e-7F}, 3e-7F));
  EXPECT_FALSE(accepts("exp(x) - 1", {1e-7F}, 1e-5F));
  EXPECT_EQ(judge("1 / (exp(x) - 1)", {1e-7F}, -5.0F).undecided, 1);
  EXPECT_EQ(judge("exp(x) > 1", {1e-7F}, false).undecided, 1);
  EXPECT_FALSE(accepts("exp(x) > 1", {1e-3F}, false));
  EXPECT_TRUE(accepts("exp(x).astype(int32)", {0}, 0));
  EXPECT_FALSE(accepts("exp(x).astype(int32)", {1}, 3));
  EXPECT_FALSE(accepts("where(x > 5, exp(x), x)", {1}, steps_from(1, 1)));
}

TEST(Verify, ScalesASumsToleranceByItsTermsEvenInsideAnExpression) {
  EXPECT_TRUE(accepts("sum(x)", {1e8, 1, -1e8}, 0.0F));
  EXPECT_TRUE(accepts("sum(x) * 2 + max(x) * 0", {1e8, 1, -1e8}, 0.0F));
  EXPECT_FALSE(accepts("sum(x) * 2 + max(x) * 0", {1e8, 1, -1e8}, 1000.0F));
  EXPECT_FALSE(accepts("sum(x)", std::vector(100'000, 1.0F), 99'999.0F));
  EXPECT_FALSE(accepts("max(x)", {1, 2}, steps_from(2, 1)));
  EXPECT_FALSE(accepts("sum(x)", {1, float_inf}, float_nan));
}

TEST(Verify, ATermOfAMatmulThatOverflowsMayHaveBeenFused) {
  EXPECT_EQ(judge("x @ abs(x)", {-1.5e19F, 2e19F}, 1.75e38F).undecided, 1);
  EXPECT_FALSE(accepts("x @ x", {1, float_inf}, 1.0F));
}

TEST(Verify, KeepsTheSlacksOfATemporaryThatIsCopiedOrUsedAgain) {
  std::vector<float> const x(8, 1e-7F);
  auto const check = [&](char const* text, float result) {
    std::vector const out(8, result);
    return verify(view(out.data(), {2, 2, 2}), Expression(text), {{"x", view(x.data(), {2, 2, 2})}}).wrong;
  };
  // No axis of the matrices is contiguous, so the matmul takes a copy of them.
  char const* const copied = "((exp(x) - 1) @ (x / x)).T @ (x / x)";
  EXPECT_EQ(check(copied, 2e-6F), 0);
  EXPECT_EQ(check(copied, 2e-5F), 8);
  // Later temporaries take the memory of earlier ones, whose elements are twice as wide.
  char const* const reused = "((x.astype(float64) @ x @ x).astype(float32) @ (x / x)) @ (x / x) * 0 + 1";
  EXPECT_EQ(check(reused, 1), 0);
  EXPECT_EQ(check(reused, 1.001F), 8);
}

TEST(Verify, CountsWrongElementsAndNamesOne) {
  std::array const a{1, 2, 3, 4, 5, 6};
  std::array b = a;
  auto const check = [&](char const* text) {
    return verify(view(&b[3], {3, 2}, {1, -3}), Expression(text), {{"a", view(&a[3], {2, 3}, {-3, 1})}});
  };
  EXPECT_EQ(check("a.T").wrong, 0);
  EXPECT_EQ(check("a.T + 1").wrong, 6);
  b[2] = -9;
  EXPECT_EQ(check("a.T").example, "element (2, 1) is -9, but should be 3");
  EXPECT_EQ(b[2], -9);
}

TEST(Verify, FindsEveryWrongElementOfAResultThatThreadsShare) {
  constexpr std::int64_t side = 701;
  std::vector<std::int64_t> const ones(side * side, 1);
  for (auto const& [text, shape, right] : {std::tuple("a + a.T", Dims{side, side}, std::int64_t{2}),
                                           {"sum(a, axis=0)", Dims{side}, side},
                                           {"sum(a, axis=1)", Dims{side}, side}}) {
    std::vector result(shape.size() == 1 ? side : side * side, right);
    result[5] = result[side - 2] = result.back() = 0;
    Verdict const verdict =
        verify(view(result.data(), shape), Expression(text), {{"a", view(ones.data(), {side, side})}});
    EXPECT_EQ(verdict.wrong, 3) << text;
    EXPECT_NE(verdict.example.find(shape.size() == 1 ? "(5,)" : "(0, 5)"), std::string::npos) << text;
  }
}

TEST(ReferenceBackend, SumsInMoreThanDoublePrecision) {
  std::array const x{1e100, 1.0, -1e100, 0x1p-30};
  double sum = 0;
  Backend backend;
  exec::evaluate_with(backend, view(&sum, {}), Expression("sum(x)"), {{"x", view(x.data(), {4})}});
  EXPECT_EQ(sum, 1 + 0x1p-30);
}

}  // namespace
}  // namespace transom::reference
