// `matmul` as C++ and C call it. tests/numpy compares its results with NumPy's.
#include "transom/matmul.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstring>

#include "capi/helpers.hpp"
#include "support/guarded_buffer.hpp"
#include "support/throws.hpp"
#include "transom/copy.hpp"
#include "transom/plan.hpp"

namespace transom {
namespace {

using Four = std::array<std::int32_t, 4>;
constexpr Six left_factor{1, 2, 3, 4, 5, 6};
constexpr Six right_factor{10, 11, 20, 21, 30, 31};

TEST(Matmul, TakesAModulusThatOtherOperationsRefuse) {
  Four out{};
  View const result = view(out.data(), {2, 2});
  ConstView const a = view(left_factor.data(), {2, 3});
  ConstView const b = view(right_factor.data(), {3, 2});
  matmul(result, a, b, {.modulus = 100});
  EXPECT_EQ(out, (Four{40, 46, 20, 35}));
  Plan::matmul(result, a, b, {.modulus = 7}).run(result, a, b);
  EXPECT_EQ(out, (Four{0, 6, 5, 6}));
  EXPECT_THROW(matmul(result, a, b, {.modulus = 1}), Error);
  copy(result, result.transposed());
  EXPECT_THROW(copy(result, result.transposed(), {.modulus = 7}), Error);

  std::int32_t const minus_one = -1;
  std::uint64_t wide = 0;
  matmul(view(&wide, {}), view(&minus_one, {1}), view(left_factor.data(), {1}), {.modulus = 0});
  EXPECT_EQ(wide, UINT64_MAX);
}

TEST(Matmul, MultipliesInAnyLayout) {
  Four out{};
  matmul(view(out.data(), {2, 2}), view(left_factor.data(), {2, 3}), view(right_factor.data(), {3, 2}));
  EXPECT_EQ(out, (Four{140, 146, 320, 335}));
  matmul(column_major(out.data(), {2, 2}), view(&left_factor[3], {2, 3}, {-3, 1}),
         view(right_factor.data(), {3, 2}));
  EXPECT_EQ(out, (Four{320, 140, 335, 146}));
}

TEST(Matmul, NamesWhatIsWrongAndWritesNothing) {
  Four memory{};
  View const out = view(memory.data(), {2, 2});
  ConstView const a = view(left_factor.data(), {2, 3});
  ConstView const b = view(right_factor.data(), {3, 2});
  auto const refused = [](View const& to, ConstView const& x, ConstView const& y, std::string_view words,
                          Options const& options = {}) {
    return test::throws([&] { matmul(to, x, y, options); }, words);
  };
  EXPECT_TRUE(refused(out, a, a, "matmul: shapes (2, 3) and (2, 3) cannot be multiplied as matrices"));
  EXPECT_TRUE(refused(out, a, view(right_factor.data(), {}), "a number has no rows or columns"));
  EXPECT_TRUE(refused(out, view(left_factor.data(), {2, 1, 2}), view(right_factor.data(), {3, 2, 1}),
                      "the axes before the last two do not broadcast"));
  EXPECT_TRUE(refused(
      out, b, a, "matmul: the result is int32 of shape (3, 3), but the output is int32 of shape (2, 2)"));
  EXPECT_TRUE(refused(out, a, b, "the result is int64", {.dtype = int64}));
  EXPECT_TRUE(refused(out, a, ConstView(b.data(), DType::opaque(4), {3, 2}), "opaque4"));
  EXPECT_TRUE(refused(view(memory.data(), {2, 2}, {1, 1}), a, b, "overlaps itself"));
  EXPECT_TRUE(refused(out, a, view(right_factor.data(), {3, 2}, Device::cuda(0)),
                      "the output is on cpu, but b is on cuda:0"));
  EXPECT_TRUE(refused(view(memory.data(), {2, 2}, Device::cuda(0)), a, b, "only host operands move",
                      {.device = Device::cuda(1)}));
  EXPECT_TRUE(test::throws([&] { copy(out, out, {.device = Device::cuda(999)}); }, "cuda:999",
                           ErrorCode::device_unavailable));
  EXPECT_TRUE(test::throws([&] { matmul(out, a, b, {.device = Device::cuda(999)}); }, "cuda:999",
                           ErrorCode::device_unavailable));
  EXPECT_EQ(memory, Four{});
}

class CMatmul : public testing::Test {
 protected:
  Six matmul{};
  transom_view const out = matrix(matmul, 2, 2);
  transom_view const a = matrix(left_factor, 2, 3);
  transom_view const b = matrix(right_factor, 3, 2);
};

TEST_F(CMatmul, Multiplies) {
  EXPECT_EQ(transom_prepare({}), TRANSOM_OK);
  EXPECT_EQ(transom_matmul(&out, &a, &b, nullptr), TRANSOM_OK);
  EXPECT_EQ(matmul, (Six{140, 146, 320, 335, 0, 0}));
}

TEST_F(CMatmul, ReportsMistakes) {
  EXPECT_EQ(outcome(transom_matmul(&out, &a, nullptr, nullptr)), "1: matmul: b is null");
  EXPECT_TRUE(
      outcome(transom_matmul(&out, &a, &a, nullptr)).starts_with("1: matmul: shapes (2, 3) and (2, 3)"));
  transom_device const absent{TRANSOM_DEVICE_CUDA, 999};
  transom_options options = TRANSOM_OPTIONS_INIT;
  options.device = &absent;
  EXPECT_EQ(transom_matmul(&out, &a, &b, &options), TRANSOM_DEVICE_UNAVAILABLE);
  EXPECT_EQ(transom_prepare(absent), TRANSOM_DEVICE_UNAVAILABLE);
}

}  // namespace
}  // namespace transom
