// The public `copy`, on the CPU and on a GPU.
#include "transom/copy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "bench/workbench.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "reference/backend.hpp"
#include "support/on_device.hpp"
#include "support/random_copy.hpp"

namespace transom::test {
namespace {

class CountingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, void* /*stream*/) override {
    requests.push_back(bytes);
    buffer_ = device::Buffer(bytes, device);
    return buffer_.data();
  }
  void deallocate(void* memory, std::size_t bytes, Device /*device*/, void* /*stream*/) noexcept override {
    if (memory == buffer_.data() && bytes == buffer_.size()) ++returned;
  }

  std::vector<std::size_t> requests;
  std::size_t returned = 0;

 private:
  device::Buffer buffer_;
};

/// An array within a larger block of memory.
struct Slice {
  std::int64_t offset;
  Dims shape;
  Dims strides;
};

Slice floats(std::int64_t first, Dims const& shape, Dims const& strides) {
  return {4 * first, shape, to_byte_strides(strides, float32)};
}

bench::Case reversal(DType dtype, Dims const& shape) {
  Dims axes;
  for (std::int64_t axis = std::ssize(shape); axis-- > 0;) axes.push_back(axis);
  return {"", to_string(shape), dtype, shape, axes};
}

class Copy : public OnDevice {
 protected:
  /// Copies between two slices of one block, and compares the whole block with what the reference loop
  /// makes of a saved input.
  [[nodiscard]] testing::AssertionResult copies(std::size_t bytes, DType dtype, Slice const& out,
                                                Slice const& in, Options const& options = {}) const {
    auto const at = [&](std::byte* block, Slice const& slice, Device where) {
      return View(block + slice.offset, dtype, slice.shape, slice.strides, where);
    };
    std::vector<std::byte> host(bytes);
    fill_random(host, bytes);
    std::vector<std::byte> expected = host;
    reference::copy(at(expected.data(), out, {}), at(host.data(), in, {}));

    device::Buffer const block(bytes, device());
    device::upload(block.data(), host.data(), bytes, device(), options.stream);
    copy(at(block.data(), out, device()), at(block.data(), in, device()), options);
    device::download(host.data(), block.data(), bytes, device(), options.stream);
    if (host == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "byte " << std::ranges::mismatch(host, expected).in1 - host.begin() << " is wrong";
  }

  /// The output starts as NaN, so an element that is left stale shows.
  void expect_right(std::vector<bench::Case> const& cases) const {
    bench::Workbench const workbench(device(), std::ranges::max(cases, {}, &bench::Case::bytes).bytes());
    for (bench::Case const& item : cases) {
      EXPECT_EQ(workbench.find_fault(item, workbench.transom_contender(item)).value_or(""), "") << item.name;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, Copy, testing::Values("cpu", "gpu"), device_name);

TEST_P(Copy, TakesShapesBeyondTheGridsLimits) {
  expect_right({reversal(float32, {1048561, 4}),
                reversal(float32, {4, 1048561}),
                reversal(float32, {2097121, 1}),
                {"", "batch", float32, {65536, 3, 5}, {0, 2, 1}}});
}

TEST_P(Copy, TakesDegenerateAxes) {
  expect_right({reversal(float32, {800, 600, 1}), reversal(float32, {1, 1, 1, 1}), reversal(float64, {})});
}

TEST_P(Copy, LeavesNoStaleElementAtTheEdgesOfTiles) {
  expect_right({reversal(float16, {257, 131}), reversal(float32, {129, 65}), reversal(complex128, {33, 31})});
}

TEST_P(Copy, TakesEveryRank) {
  std::vector<bench::Case> cases{reversal(float32, std::vector(15, 3)),
                                 reversal(complex64, std::vector(18, 2))};
  for (std::size_t rank = 0; rank <= max_rank; ++rank) {
    Dims shape;
    for (std::size_t axis = 0; axis < rank; ++axis) shape.push_back(axis % 9 == 0 ? 3 : 1);
    cases.push_back(reversal(int16, shape));
  }
  expect_right(cases);
}

TEST_P(Copy, DoesNothingForEmptyArraysAndElements) {
  EXPECT_NO_THROW(copy(View(nullptr, float32, {32, 32, 0, 1}, device()),
                       View(nullptr, float32, {1, 0, 32, 32}, device()).transposed()));
  EXPECT_TRUE(copies(64, DType::opaque(0), {0, {2, 3}, {0, 0}}, {8, {2, 3}, {1, 2}}));
  EXPECT_TRUE(copies(64, float32, floats(0, {0, 3}, {0, 0}), floats(8, {3}, {1})));
}

TEST_P(Copy, TakesMisalignedData) {
  constexpr std::int64_t n = 64 * 48;
  EXPECT_TRUE(copies(16 * n, float32, floats(1, {64, 48}, {48, 1}), floats(2 * n + 1, {64, 48}, {1, 64})));
  EXPECT_TRUE(copies(32 * n, float64, {16 * n, {64, 48}, {48 * 8, 8}}, {82, {64, 48}, {8, 64 * 8}}));
}

TEST_P(Copy, TakesNegativeStrides) {
  // a[:, ::-1].T for a of 70 x 90, to a plain output and to one that is upside down.
  Slice const in = floats(89, {90, 70}, {-1, 90});
  EXPECT_TRUE(copies(51'000, float32, floats(6300, {90, 70}, {70, 1}), in));
  EXPECT_TRUE(copies(51'000, float32, floats(6300 + 89 * 70, {90, 70}, {-70, 1}), in));
}

TEST_P(Copy, BroadcastsAsNumPysCopyto) {
  Slice const out = floats(100, {5, 7}, {7, 1});
  EXPECT_TRUE(copies(600, float32, out, floats(0, {}, {})));
  EXPECT_TRUE(copies(600, float32, out, floats(0, {7}, {1})));
  EXPECT_TRUE(copies(600, float32, out, floats(0, {5, 1}, {1, 9})));
  EXPECT_TRUE(copies(600, float32, out, floats(0, {1, 1, 5, 7}, {3, 3, 1, 5})));
}

TEST_P(Copy, WritesAnOutputWhoseAxesInterleave) {
  EXPECT_TRUE(copies(400, float32, floats(50, {3, 2}, {2, 3}), floats(0, {3, 2}, {2, 1})));
}

TEST_P(Copy, TransposesOverItsOwnInput) {
  device::Stream const stream(device());
  for (std::int64_t const n : {2, 91, 512}) {
    EXPECT_TRUE(copies(4 * n * n, float32, floats(0, {n, n}, {n, 1}), floats(0, {n, n}, {1, n}),
                       {.stream = stream.handle()}));
  }
  EXPECT_TRUE(copies(48, complex64, {0, {2, 3}, {24, 8}}, {0, {2, 3}, {8, 16}}));
  EXPECT_TRUE(copies(32, float32, floats(0, {2, 4}, {4, 1}), floats(0, {2, 4}, {1, 2})));
  EXPECT_TRUE(copies(4 * 37 * 101, float32, floats(0, {37, 101}, {101, 1}), floats(0, {37, 101}, {1, 37})));
}

TEST_P(Copy, ShiftsAndReversesInPlace) {
  EXPECT_TRUE(copies(40'004, float32, floats(1, {10'000}, {1}), floats(0, {10'000}, {1})));
  EXPECT_TRUE(copies(40'004, float32, floats(0, {10'000}, {1}), floats(1, {10'000}, {1})));
  EXPECT_TRUE(copies(40'000, float32, floats(0, {10'000}, {1}), floats(9'999, {10'000}, {-1})));
}

TEST_P(Copy, ReadsAnyOverlappingInputFirst) {
  Random random(7);
  // Each problem can cost a GPU a compilation.
  for (int trial = 0; trial < (device() == Device::cpu() ? 1000 : 25); ++trial) {
    CopyProblem const problem = random_copy(random, 3000);
    std::int64_t const bytes = std::max(problem.in.bytes, problem.out.bytes) + between(random, 0, 40);
    auto const placed = [&](Placement const& where) {
      return Slice{where.first + between(random, 0, bytes - where.bytes), problem.shape, where.strides};
    };
    Slice const out = placed(problem.out);
    ASSERT_TRUE(copies(bytes, DType::opaque(problem.element_size), out, placed(problem.in)))
        << to_string(problem);
  }
}

TEST_P(Copy, NeedsNoScratchUnlessAByteIsShared) {
  CountingAllocator allocator;
  auto const within_matrix = [&](Slice const& out, Slice const& in) {
    return copies(4 * 80 * 80, float32, out, in, {.allocator = &allocator});
  };
  EXPECT_TRUE(within_matrix(floats(0, {40, 40}, {80, 1}), floats(3200, {40, 40}, {1, 80})));  // Far apart.
  EXPECT_TRUE(within_matrix(floats(0, {40, 40}, {80, 1}), floats(40, {40, 40}, {1, 80})));    // Two halves.
  EXPECT_TRUE(within_matrix(floats(0, {80, 40}, {80, 2}), floats(1, {80, 40}, {80, 2})));     // Even and odd.
  EXPECT_TRUE(within_matrix(floats(0, {80, 80}, {1, 80}), floats(0, {80, 80}, {1, 80})));     // The same.
  EXPECT_TRUE(allocator.requests.empty());
}

TEST_P(Copy, TakesScratchForTheDistinctInputFromTheAllocator) {
  CountingAllocator allocator;
  // Every row becomes the first column.
  EXPECT_TRUE(copies(4 * 80 * 80, float32, floats(0, {80, 80}, {80, 1}), floats(0, {80}, {80}),
                     {.allocator = &allocator}));
  EXPECT_EQ(allocator.requests, std::vector<std::size_t>{320});
  EXPECT_EQ(allocator.returned, 1U);
}

TEST_P(Copy, TakesOffsetsAcrossFourGibibytes) {
  // Only five short rows of the buffer are ever touched.
  constexpr std::int64_t pitch = (std::int64_t{1} << 30) + 64;
  constexpr std::int64_t rows = 5;
  constexpr std::int64_t columns = 64;
  constexpr std::size_t bytes = rows * columns;
  std::vector<std::byte> original(bytes);
  fill_random(original, 1);
  device::Buffer const dense(bytes, device());
  device::Buffer sparse;
  try {
    sparse = device::Buffer((rows - 1) * pitch + columns, device());
  } catch (Error const& error) {
    GTEST_SKIP() << error.what();
  }
  View const dense_view = view(dense.data(), {columns, rows}, device()).transposed();
  View const sparse_view = view(sparse.data(), {rows, columns}, {pitch, 1}, device());

  device::upload(dense.data(), original.data(), bytes, device());
  copy(sparse_view, dense_view);
  std::vector<std::byte> result(bytes);
  device::download(result.data(), sparse.data() + (rows - 1) * pitch, columns, device());
  for (std::int64_t column = 0; column < columns; ++column) {
    ASSERT_EQ(result[column], original[column * rows + rows - 1]);
  }
  device::fill_bytes(dense.data(), {}, bytes, device());
  copy(dense_view, sparse_view);
  device::download(result.data(), dense.data(), bytes, device());
  EXPECT_TRUE(result == original);
}

TEST_P(Copy, TakesLargeCountsAroundTheLimitsOf32Bits) {
  if (device() != Device::cpu()) GTEST_SKIP() << "the LargeIndex tests do this on a GPU";
  if (std::getenv("TRANSOM_LARGE_TESTS") == nullptr) {
    GTEST_SKIP() << "needs 13 GB of host memory: set TRANSOM_LARGE_TESTS=1";
  }
  expect_right({reversal(uint8, {46340, 46341}), reversal(uint8, {46341, 46341}),
                reversal(uint8, {65535, 65537}), reversal(uint8, {65536, 65537}),
                reversal(uint8, {5800, 5800, 64}), reversal(complex64, std::vector(28, 2))});
}

}  // namespace
}  // namespace transom::test
