// `verify` on matmuls that are too large for its plain loop.
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "reference/verify.hpp"
#include "transom/matmul.hpp"

namespace transom::reference {
namespace {

/// Integers take any value, and floats any from -1 to 1.
template <class T>
std::vector<T> random_elements(std::int64_t count, int seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<float> unit(-1, 1);
  std::vector<T> elements(count);
  for (T& element : elements) {
    if constexpr (std::is_integral_v<T>) {
      element = static_cast<T>(random());
    } else if constexpr (std::is_floating_point_v<T>) {
      element = unit(random);
    } else {
      element = {unit(random), unit(random)};
    }
  }
  return elements;
}

/// A matmul with the right result, to be spoilt. B is stored transposed, and the rows of the results are
/// interleaved, so that a stack does not become one matrix.
template <class In, class Out = In>
struct Trial {
  std::int64_t m = 150;
  std::int64_t k = 260;
  std::int64_t n = 131;
  std::int64_t batch = 1;
  std::vector<In> a = random_elements<In>(batch * m * k, 1);
  std::vector<In> b = random_elements<In>(n * k, 2);
  std::vector<Out> out = std::vector<Out>(batch * m * n);

  [[nodiscard]] ConstView a_view() const { return view(a.data(), {batch, m, k}); }
  [[nodiscard]] ConstView b_view() const { return view(b.data(), {n, k}).transposed(); }
  [[nodiscard]] View out_view() { return view(out.data(), {batch, m, n}, {n, batch * n, 1}); }
  [[nodiscard]] Out& at(std::int64_t row, std::int64_t column) {
    return out[(row + 1) * batch * n - n + column];
  }

  void multiply() { matmul(out_view(), a_view(), b_view(), {.dtype = dtype_of<Out>()}); }
  [[nodiscard]] Verdict check() {
    return verify(out_view(), Expression("A @ B"), {{"A", a_view()}, {"B", b_view()}},
                  {.dtype = dtype_of<Out>()});
  }

  /// Accepts the right result, and names the one element of the last matrix that `spoil` has changed.
  template <class Spoil>
  void expect_to_find(std::int64_t row, std::int64_t column, Spoil const& spoil) {
    multiply();
    ASSERT_EQ(check().example, "");
    spoil(at(row, column));
    Verdict const verdict = check();
    EXPECT_EQ(verdict.wrong, 1);
    EXPECT_FALSE(verdict.counted_all) << "the plain loop was used";
    EXPECT_TRUE(verdict.example.starts_with("element " + to_string(Dims{batch - 1, row, column})))
        << verdict.example;
  }
};

constexpr auto flip_top_bit = []<class T>(T& element) {
  element = static_cast<T>(element ^ std::uint64_t{1} << (8 * sizeof(T) - 1));
};
constexpr auto flip_last_bit = [](auto& element) { element ^= 1; };

TEST(Freivalds, FindsOneWrongBitAtEitherEnd) {
  Trial<std::int8_t>().expect_to_find(0, 0, flip_top_bit);
  Trial<std::uint16_t>().expect_to_find(149, 130, flip_top_bit);
  Trial<std::int8_t, std::int32_t>().expect_to_find(128, 5, flip_top_bit);
  Trial<std::uint8_t, std::int32_t>().expect_to_find(127, 128, flip_last_bit);
  Trial<std::int32_t, std::int64_t>().expect_to_find(77, 129, flip_last_bit);
  Trial<std::uint64_t>().expect_to_find(3, 99, flip_top_bit);
}

TEST(Freivalds, TopBitsThatCancelUnderHalfOfAllVectorsNeverEscape) {
  Trial<std::int32_t> trial;
  trial.multiply();
  flip_top_bit(trial.at(40, 7));
  flip_top_bit(trial.at(40, 8));
  for (int run = 0; run < 20; ++run) EXPECT_EQ(trial.check().wrong, 2);
}

TEST(Freivalds, TakesEveryShapeOfMatmul) {
  Trial<std::int32_t>{.m = 3, .k = 1500, .n = 1000}.expect_to_find(2, 999, flip_last_bit);
  Trial<std::int32_t>{.m = 1000, .k = 1500, .n = 3}.expect_to_find(998, 1, flip_last_bit);
  Trial<std::int32_t>{.m = 1100, .k = 4, .n = 1000}.expect_to_find(1099, 0, flip_last_bit);
  Trial<std::int32_t>{.m = 100, .k = 150, .n = 101, .batch = 3}.expect_to_find(99, 100, flip_last_bit);
  Trial<std::int32_t>{.m = 9, .k = 50, .n = 20, .batch = 500}.expect_to_find(8, 0, flip_last_bit);
}

TEST(Freivalds, FindsOneFloatThatIsJustBeyondItsBound) {
  // Rows and columns are about 9.3 long, so the bound is 262 * 87 epsilons, or 0.003 in float32.
  Trial<float>().expect_to_find(140, 3, [](float& element) { element += 0.006F; });
  Trial<double>().expect_to_find(9, 130, [](double& element) { element += 2e-11; });
  Trial<std::complex<float>>().expect_to_find(70, 70,
                                              [](auto& element) { element += std::complex(0.F, 0.03F); });
  Trial<float>().expect_to_find(0, 1,
                                [](float& element) { element = std::numeric_limits<float>::quiet_NaN(); });
}

TEST(Freivalds, AcceptsEveryElementErringByHalfItsBound) {
  Trial<float> trial;
  trial.multiply();
  for (float& element : trial.out) element += 0.001F;
  Verdict const verdict = trial.check();
  EXPECT_EQ(verdict.example, "");
  EXPECT_EQ(verdict.undecided, 0);
}

TEST(Freivalds, LargeRowsAndColumnsHideNoErrorInSmallOnes) {
  Trial<double> trial;
  for (std::int64_t at = 0; at < 100 * trial.k; ++at) {
    trial.a[at] *= 1e-200;
    trial.b[at] *= 1e100;
  }
  trial.expect_to_find(5, 120, [](double& element) { element += 1e-205; });
}

TEST(Freivalds, InfinitiesAndNansMustBeWhereTheyBelongAndHideNothing) {
  Trial<float> trial;
  trial.a[4 * trial.k] = std::numeric_limits<float>::quiet_NaN();
  trial.b[6 * trial.k + 9] = std::numeric_limits<float>::infinity();
  trial.expect_to_find(149, 100, [](float& element) { element += 1; });
  trial.expect_to_find(4, 100, [](float& element) { element = 0; });
  trial.expect_to_find(100, 6, [](float& element) { element = -element; });
}

template <class T>
void expect_to_find_in_chain(char const* text, T error) {
  constexpr std::int64_t n = 170;
  auto const elements = random_elements<T>(4 * n * n, 3);
  std::vector<Operand> operands;
  for (char const* name : {"A", "B", "C", "D"})
    operands.emplace_back(name, view(&elements[operands.size() * n * n], {n, n}));
  std::vector<T> out(n * n);
  Expression const expression(text);
  evaluate(view(out.data(), {n, n}), expression, operands);
  Verdict const verdict = verify(view(out.data(), {n, n}), expression, operands);
  EXPECT_EQ(verdict.example, "") << text;
  EXPECT_EQ(verdict.undecided, 0) << text;
  out[20 * n + 30] += error;
  EXPECT_TRUE(verify(view(out.data(), {n, n}), expression, operands).example.starts_with("element (20, 30)"))
      << text;
}

TEST(Freivalds, FollowsMatmulsThroughAnExpression) {
  expect_to_find_in_chain<std::uint32_t>("(A + B.T) @ C @ D.T", 1);
  expect_to_find_in_chain<std::uint64_t>("(A @ B).T - C @ D", 1);
  expect_to_find_in_chain<float>("(A + B.T) @ C @ D.T", 1);
  expect_to_find_in_chain<float>("(exp(A) @ B).T * 2 - C", 0.05F);
  expect_to_find_in_chain<float>("(A.astype(float16) @ B.astype(float16)).astype(float32)", 0.05F);
}

TEST(Freivalds, CarriesTheSlackOfItsOperands) {
  constexpr std::int64_t n = 170;
  std::vector<float> const tiny(n * n, 1e-7F);
  auto const check = [&]<class T>(char const* text, T result) {
    std::vector<T> const out(n * n, result);
    return verify(view(out.data(), {n, n}), Expression(text), {{"x", view(tiny.data(), {n, n})}});
  };
  // Each factor may be anything up to about 1e-6.
  EXPECT_EQ(check("(exp(x) - 1) @ (x / x)", 1e-4F).example, "");
  EXPECT_EQ(check("(x / x) @ (exp(x) - 1) + x", 1e-4F).example, "");
  EXPECT_NE(check("(exp(x) - 1) @ (x / x)", 1e-3F).example, "");
  EXPECT_EQ(check("(exp(x) > 1).astype(int32) @ (x > 0)", 5).undecided, n * n);
}

}  // namespace
}  // namespace transom::reference
