#include "transom/view.hpp"

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <limits>
#include <vector>

#include "core/dtypes.hpp"
#include "support/throws.hpp"

namespace transom::test {
namespace {

struct Pixel {
  unsigned char red, green, blue;
};

static_assert(dtype_of<bool>() == boolean);
static_assert(dtype_of<short const>() == int16);
static_assert(dtype_of<unsigned long long>() == uint64);
static_assert(dtype_of<std::complex<float>>() == complex64);
static_assert(dtype_of<Pixel>() == DType::opaque(3));
static_assert(std::is_convertible_v<View, ConstView> && !std::is_constructible_v<View, ConstView>);

std::array<float, 24> numbers{};

TEST(DType, NamesRoundTrip) {
  for (DType const dtype : {boolean, int8, uint64, float16, bfloat16, complex128, DType::opaque(12)}) {
    EXPECT_EQ(parse_dtype(to_string(dtype)), dtype);
  }
  EXPECT_EQ(to_string(bfloat16), "bfloat16");
  for (char const* name : {"", "float", "opaque", "opaque-1", "opaque3x"}) EXPECT_FALSE(parse_dtype(name));
}

TEST(Dims, TakesAnyIntegersAndPrintsAsATuple) {
  EXPECT_EQ(to_string(Dims{}), "()");
  EXPECT_EQ(to_string(Dims{5}), "(5,)");
  EXPECT_EQ(to_string(Dims{std::size_t{2}, -3}), "(2, -3)");
  EXPECT_EQ(Dims(std::vector<int>(max_rank, 1)).size(), max_rank);
  EXPECT_TRUE(throws([] { Dims const dims(std::vector<int>(max_rank + 1, 1)); }, "at most 64 axes"));
}

TEST(View, LayoutsHaveNumPysStrides) {
  EXPECT_EQ(view(numbers.data(), {2, 3, 4}).byte_strides(), (Dims{48, 16, 4}));
  EXPECT_EQ(view(numbers.data(), {2, 3}, {-1, 2}).byte_strides(), (Dims{-4, 8}));
  EXPECT_EQ(column_major(numbers.data(), {2, 3, 4}).byte_strides(), (Dims{4, 8, 24}));
  EXPECT_EQ(column_major(numbers.data(), {2, 3}, 5).byte_strides(), (Dims{4, 20}));
  EXPECT_EQ(view(numbers.data(), {}).size(), 1);
  EXPECT_EQ(view(numbers.data(), {4, 0, 2}).size(), 0);
}

TEST(View, TransposingPermutesShapeAndStridesOnly) {
  View const a = view(numbers.data(), {2, 3, 4}, Device::cuda(1));
  EXPECT_EQ(a.transposed().shape(), (Dims{4, 3, 2}));
  View const b = a.transposed({-1, 0, 1});
  EXPECT_EQ(b.shape(), (Dims{4, 2, 3}));
  EXPECT_EQ(b.byte_strides(), (Dims{4, 48, 16}));
  EXPECT_EQ(b.data(), a.data());
  EXPECT_EQ(b.device(), Device::cuda(1));
}

TEST(View, RefusesAxesThatAreNoPermutation) {
  auto const transposing = [](Dims const& axes) {
    return [=] { static_cast<void>(view(numbers.data(), {2, 3, 4}).transposed(axes)); };
  };
  EXPECT_TRUE(throws(transposing({1, 0}), "transpose: axes (1, 0) name 2 axes, but shape (2, 3, 4) has 3"));
  EXPECT_TRUE(throws(transposing({0, 1, 3}), "axis 3 is out of range"));
  EXPECT_TRUE(throws(transposing({0, 1, -4}), "axis -4 is out of range"));
  EXPECT_TRUE(throws(transposing({0, 2, -1}), "repeat axis 2"));
}

TEST(View, RefusesWhatCannotBeAddressed) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  float* const data = numbers.data();
  EXPECT_TRUE(throws([&] { view(data, {2, -3}); }, "shape (2, -3) is negative"));
  EXPECT_TRUE(throws([&] { view(data, {huge, huge}); }, "too large"));
  EXPECT_TRUE(throws([&] { view(data, {huge}, {huge}); }, "too large"));
  EXPECT_TRUE(throws([&] { view(data, {2}, {lowest}); }, "too large"));
  EXPECT_TRUE(throws([&] { return View(data, uint8, {2}, {lowest}); }, "too large"));
  EXPECT_TRUE(throws([&] { view(data, {2, 3}, {1}); }, "has 2 axes, but there are 1 strides"));
  EXPECT_TRUE(throws([&] { return View(data, {DType::Kind::real, 3}, {2}); }, "no dtype"));
  EXPECT_TRUE(throws([&] { column_major(data, {4, 2}, 3); }, "leading dimension of 3"));
  EXPECT_TRUE(throws([] { return View(nullptr, float32, {2}); }, "is null"));
  EXPECT_EQ(View(nullptr, float32, {2, 0}).size(), 0);
}

}  // namespace
}  // namespace transom::test
