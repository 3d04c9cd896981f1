#include "transom/transpose_inplace.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "cpu/copy/copy.hpp"
#include "cpu/inplace/squares.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "exec/gpu_backend.hpp"
#include "learn/emulator/trace.hpp"
#include "support/in_place_check.hpp"
#include "support/on_device.hpp"
#include "support/throws.hpp"
#include "transom/copy.hpp"
#include "transom/transom.h"

namespace transom::test {
namespace {

class InPlace : public OnDevice {
 protected:
  [[nodiscard]] InPlaceBackend backend() const {
    if (device() == Device::cpu()) {
      return {device(), cpu::in_place_tuning, [](LoopNest const& nest) { cpu::copy(nest); },
              [](Squares const& squares) { cpu::plan_squares(squares)({}, {}); }};
    }
    return {device(), test::h100_in_place_tuning,
            [this](LoopNest const& nest) { exec::GpuBackend(gpu::Queue(device(), nullptr), {}).copy(nest); },
            [this](Squares const& squares) {
              exec::GpuBackend(gpu::Queue(device(), nullptr), {}).transpose_squares(squares);
            }};
  }

  void expect_equals_a_copy(DType dtype, Dims const& shape, Dims const& axes) const {
    std::vector<std::byte> host(ConstView(this, dtype, shape).size() * dtype.size());
    fill_random(host, host.size());
    ConstView const permuted = ConstView(host.data(), dtype, shape).transposed(axes);
    std::vector<std::byte> expected(host.size());
    copy(View(expected.data(), dtype, permuted.shape()), permuted);

    device::Buffer const array(host.size(), device());
    device::upload(array.data(), host.data(), host.size(), device());
    View const result = transpose_inplace(View(array.data(), dtype, shape, device()), axes);
    EXPECT_EQ(result.data(), array.data());
    EXPECT_EQ(result.shape(), permuted.shape());
    device::download(host.data(), array.data(), host.size(), device());
    EXPECT_EQ(std::memcmp(host.data(), expected.data(), host.size()), 0) << to_string(shape);
  }
};

TEST_P(InPlace, EveryShapeUpTo40By40) {
  for (InPlaceProblem const& problem : every_matrix(40)) {
    ASSERT_TRUE(permutes_in_place(problem, backend()));
    expect_equals_a_copy(DType::opaque(problem.element_bytes), problem.shape, problem.axes);
  }
}

TEST_P(InPlace, SquaresOfEveryAlignment) {
  for (InPlaceProblem const& problem : squares_of_every_alignment())
    ASSERT_TRUE(permutes_in_place(problem, backend()));
}

TEST_P(InPlace, RandomProblemsWithLittleScratch) {
  Random random(8);
  for (int trial = 0; trial < 300; ++trial)
    ASSERT_TRUE(permutes_in_place(random_in_place(random, trial % 10 == 0 ? 3 << 20 : 1 << 16), backend()));
}

TEST_P(InPlace, ArraysLargerThanTheScratch) {
  Random random(9);
  for (DType const dtype : {uint8, float32, complex64}) {
    std::int64_t const rows = between(random, 700, 2000);
    expect_equals_a_copy(dtype, {rows, between(random, 19 << 20, 24 << 20) / rows / dtype.size()}, {1, 0});
  }
  expect_equals_a_copy(float32, {2203, 2203}, {-1, 0});
  expect_equals_a_copy(float64, {2'500'009, 2}, {1, 0});
  expect_equals_a_copy(int32, {150, 170, 190}, {2, 1, 0});
  expect_equals_a_copy(int64, {3, 5, 160'001}, {1, 0, 2});
}

TEST_P(InPlace, AnAllocatorThatRefusesLeavesTheArrayAsItWas) {
  struct Refusing final : Allocator {
    void* allocate(std::size_t /*bytes*/, Device /*device*/, void* /*stream*/) override { return nullptr; }
    void deallocate(void* /*memory*/, std::size_t /*bytes*/, Device /*device*/,
                    void* /*stream*/) noexcept override {}
  } allocator;
  std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  device::Buffer const array(sizeof values, device());
  device::upload(array.data(), values.data(), sizeof values, device());
  EXPECT_TRUE(throws(
      [&] {
        transpose_inplace(View(array.data(), int32, {2, 3}, device()), Axes::all(),
                          {.allocator = &allocator});
      },
      "refused", ErrorCode::out_of_memory));
  device::download(values.data(), array.data(), sizeof values, device());
  EXPECT_EQ(values, (std::array{1, 2, 3, 4, 5, 6}));
}

INSTANTIATE_TEST_SUITE_P(Devices, InPlace, testing::Values("cpu", "gpu"), device_name);

TEST(InPlaceScratch, IsAtMostTwoHundredthsPlus16MiB) {
  Random random(10);
  auto const up_to_bits = [&](int bits) {
    return between(random, 2, std::int64_t{1} << between(random, 1, bits));
  };
  for (int trial = 0; trial < 1500; ++trial) {
    std::int64_t const size = one_in(random, 2) ? one_of(random, {1, 2, 4, 8, 16}) : up_to_bits(14);
    std::int64_t const elements = (std::int64_t{1} << between(random, 24, 38)) / size;
    std::int64_t const rows = std::min(up_to_bits(20), elements);
    Dims shape{rows, elements / rows + between(random, 0, 9)};
    if (one_in(random, 4)) shape = {rows, shape[1] / 7 + 1, 7};
    if (one_in(random, 2)) std::swap(shape[0], shape[1]);
    std::int64_t const bytes = std::accumulate(shape.begin(), shape.end(), size, std::multiplies());
    auto const tuning = trial % 2 == 0 ? cpu::in_place_tuning : test::h100_in_place_tuning;
    Dims const axes = shape.size() == 2 ? Dims{1, 0} : random_order(random, 3);
    ASSERT_LE(plan_in_place(phantom(0), size, shape, axes, tuning(bytes)).scratch_bytes,
              bytes / 50 + (16 << 20))
        << to_string(shape) << " of " << size;
  }
}

TEST(InPlaceArguments, AreCheckedBeforeAnythingMoves) {
  std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  View const array = view(values.data(), {2, 3});
  EXPECT_TRUE(throws([&] { transpose_inplace(array.transposed()); }, "must be C-contiguous"));
  EXPECT_TRUE(throws([&] { transpose_inplace(array, {0, 0}); }, "(0, 0)"));
  EXPECT_TRUE(throws([&] { transpose_inplace(array, {1, 0}, {.dtype = float32}); }, "nothing is cast"));
  EXPECT_EQ(transpose_inplace(view(values.data(), {0, 3})).shape(), (Dims{3, 0}));
  EXPECT_EQ(transpose_inplace(view(values.data(), {})).rank(), 0U);
  EXPECT_EQ(values, (std::array{1, 2, 3, 4, 5, 6}));
}

TEST(InPlaceArguments, FromC) {
  std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  std::array<std::int64_t, 2> const shape{2, 3};
  transom_view array;
  ASSERT_EQ(transom_make_view(&array, values.data(), {TRANSOM_KIND_SIGNED_INTEGER, 4}, 2, shape.data(),
                              nullptr, {}),
            TRANSOM_OK);
  ASSERT_EQ(transom_transpose_inplace(&array, &array, nullptr, nullptr), TRANSOM_OK);
  EXPECT_EQ(array.shape[0], 3);
  EXPECT_EQ(values, (std::array{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(transom_transpose_inplace(nullptr, &array, shape.data(), nullptr), TRANSOM_INVALID_ARGUMENT);
  EXPECT_EQ(transom_transpose_inplace(nullptr, nullptr, nullptr, nullptr), TRANSOM_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace transom::test
