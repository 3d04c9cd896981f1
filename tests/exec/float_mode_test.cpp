// No result depends on the floating-point mode of the calling thread, now or at some earlier call.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "capi/helpers.hpp"
#include "reference/verify.hpp"
#include "support/odd_float_mode.hpp"
#include "transom/transom.hpp"

namespace transom::test {
namespace {

constexpr float subnormal = 0x1p-140F;

template <class Call>
void in_odd_mode(Call const& call) {
  bool restored = false;
  {
    OddFloatMode const mode;
    call();
    restored = mode.is_in_force();
  }
  EXPECT_TRUE(restored);
}

TEST(FloatMode, ElementsAndConstantsFollowIeee) {
  struct Case {
    char const* text;
    float given;
    float right;
  };
  for (Case const& one : {Case{"A * 2", subnormal, 0x1p-139F}, Case{"A + 1e-10", 1, 1},
                          Case{"A * 1e-42", 1, 1e-42F}, Case{"A * (1e-310 * 1e300)", 1, 1e-10F},
                          Case{"A * 0.7", 1, 0.7F}, Case{"A * ((1 + 1e-20) - 1)", 1, 0},
                          Case{"A * (0.3 == 3 / 10)", 1, 1}, Case{"1 / A", 0, HUGE_VALF}}) {
    std::vector<float> const in(100, one.given);
    std::vector<float> out(in.size(), -1);
    std::vector<Operand> const operands{{"A", view(in.data(), {100})}};
    std::int64_t wrong = -1;
    in_odd_mode([&] {
      evaluate(view(out.data(), {100}), Expression(one.text), operands);
      wrong = reference::verify(view(out.data(), {100}), Expression(one.text), operands).wrong;
    });
    EXPECT_EQ(out, std::vector(100, one.right)) << one.text;
    EXPECT_EQ(wrong, 0) << one.text;
  }
}

TEST(FloatMode, EveryOperationKeepsSubnormalsOnEveryThread) {
  constexpr std::int64_t side = 512;
  std::vector<float> in(side * side, subnormal);
  std::vector<float> const ones(side * 32, 1);
  std::vector<float> out(in.size());
  View const a = view(in.data(), {side, side});
  set_num_threads(3);
  in_odd_mode([&] { copy(view(out.data(), {side, side}), a.transposed()); });
  in_odd_mode([&] { transpose_inplace(view(in.data(), {side / 2, side * 2})); });
  in_odd_mode([&] { evaluate(view(out.data(), {side, side}), Expression("A + A.T"), {{"A", a}}); });
  EXPECT_EQ(std::ranges::count(out, 2 * subnormal), side * side);
  in_odd_mode([&] { sum(view(out.data(), {side}), a, {0}); });
  EXPECT_EQ(std::ranges::count(out, side * subnormal), side);
  in_odd_mode([&] { matmul(view(out.data(), {side, 32}), a, view(ones.data(), {side, 32})); });
  EXPECT_EQ(std::ranges::count(out, side * subnormal), side * 32);
  set_num_threads(0);
}

TEST(FloatMode, ASubnormalFactorIsNotZeroAndAnErrorRestoresTheModeToo) {
  float const in = 4;
  float out = 0;
  in_odd_mode([&] {
    transom_omatcopy('R', 'N', 1, 1, &subnormal, &in, 1, &out, 1, {TRANSOM_KIND_REAL, 4}, {}, nullptr);
  });
  EXPECT_EQ(out, 4 * subnormal);
  in_odd_mode([&] { EXPECT_THROW(evaluate(view(&out, {1}), Expression("B * 0.1"), {}), Error); });
}

}  // namespace
}  // namespace transom::test
