// Indices and offsets past 32 bits, without the memory that they would seem to need.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <vector>

#include "cpu/copy/copy.hpp"
#include "cpu/map/map.hpp"
#include "reference/backend.hpp"
#include "support.hpp"

namespace transom::test {
namespace {

struct Unmap {
  std::size_t bytes;
  void operator()(std::byte* start) const { munmap(start, bytes); }
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Zeros that take up memory only where they are written. Null if there is not that much address space.
Mapping reserve(std::size_t bytes) {
  void* const start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) madvise(start, bytes, MADV_NOHUGEPAGE);
  return {start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start), {bytes}};
}

/// Two small matrices whose rows are far apart.
class OffsetsPast4GiB : public testing::Test {
 protected:
  static constexpr std::int64_t side = 70;
  static constexpr std::int64_t pitch = (std::int64_t{1} << 26) + 48;

  void SetUp() override {
    if (!source || !target) GTEST_SKIP() << "too little address space";
  }

  Mapping const source = reserve(side * pitch);
  Mapping const target = reserve(side * pitch);
};

TEST_F(OffsetsPast4GiB, AreReachedByACopy) {
  cpu::Tuning tuning = cpu::tune(side * pitch, {.threads = 2, .cache_bytes = 0});
  for (std::int64_t const size : {1, 3, 4, 16}) {  // Each has a gather of its own.
    for (bool const staged : {false, true}) {
      for (std::int64_t row = 0; row < side; ++row)
        fill_random({source.get() + row * pitch, 16 * side}, row + (staged ? side : 0));
      ConstView const in(source.get(), DType::opaque(size), {side, side}, {size, pitch});
      View const out(target.get(), in.dtype(), in.shape(), {pitch, size});
      tuning.staged = staged;
      cpu::copy(make_copy_nest(out, in), tuning);

      std::vector<std::byte> expected(side * side * size);
      std::vector<std::byte> actual(expected.size());
      reference::copy(View(expected.data(), in.dtype(), in.shape()), in);
      reference::copy(View(actual.data(), in.dtype(), in.shape()), out);
      EXPECT_TRUE(actual == expected) << size << "-byte elements";
    }
  }
}

TEST_F(OffsetsPast4GiB, AreReachedByAProgram) {
  auto const at = [](Mapping const& matrix, std::int64_t row, std::int64_t column) -> std::uint32_t& {
    return reinterpret_cast<std::uint32_t*>(matrix.get() + row * pitch)[column];
  };
  for (std::int64_t row = 0; row < side; ++row) fill_random({source.get() + row * pitch, 4 * side}, row);

  Problem difference;
  difference.apply(Op::subtract, {difference.input(Type::uint32, {}), difference.input(Type::uint32, {})});
  ConstView const in(source.get(), dtype_of<std::uint32_t>(), {side, side}, {pitch, 4});
  LoopNest const nest = make_loop_nest(View(target.get(), in.dtype(), in.shape(), in.byte_strides()),
                                       std::array{in, in.transposed()});
  cpu::map({difference.program, {}, nest}, miniature);
  for (std::int64_t row = 0; row < side; ++row) {
    for (std::int64_t column = 0; column < side; ++column) {
      ASSERT_EQ(at(target, row, column), at(source, row, column) - at(source, column, row));
    }
  }
}

// Each row is the same, so the input is small.
TEST(HugeReduction, CountsPast32Bits) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "too slow under a sanitizer";
#endif
  Dims const shape = {65'539, 65'537};
  std::vector<std::uint8_t> const row(shape[1], 3);
  Problem total;
  total.cast(total.input(Type::uint8, {}), Type::uint64);
  std::uint64_t sum = 0;
  ConstView const in(row.data(), dtype_of<std::uint8_t>(), shape, {0, 1});
  LoopNest const nest = make_reduction_nest(view(&sum, {1, 1}), shape, {&in, 1});
  reduce_on_cpu({total.program, {}, nest, Reduce::sum, Type::uint64});
  EXPECT_EQ(sum, 3U * shape[0] * shape[1]);
}

// The input's rows are overlapping windows on a small buffer. The output is real, so this takes 4 GiB.
TEST(HugeCopy, CountsPast32Bits) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "too slow under a sanitizer";
#endif
  constexpr std::int64_t rows = 65'539;
  constexpr std::int64_t columns = 65'537;
  static_assert(rows * columns > std::int64_t{1} << 32);
  Mapping const target = reserve(rows * columns);
  if (!target || sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 3 * rows * columns)
    GTEST_SKIP() << "too little memory";
  madvise(target.get(), rows * columns, MADV_HUGEPAGE);

  constexpr std::int64_t step = 67;
  std::vector<std::byte> source(rows + step * columns);
  fill_random(source, 1);
  ConstView const in(source.data(), DType::opaque(1), {rows, columns}, {1, step});
  cpu::copy(make_copy_nest(View(target.get(), in.dtype(), in.shape()), in));

  // Each row is the one `step` rows above it, moved along by one element.
  for (std::int64_t row = 0; row < rows; ++row) {
    std::byte const* const actual = target.get() + row * columns;
    std::int64_t const known = row < step ? 0 : columns - 1;
    ASSERT_TRUE(known == 0 || std::memcmp(actual, actual - step * columns + 1, known) == 0)
        << "in row " << row;
    for (std::int64_t column = known; column < columns; ++column) {
      ASSERT_TRUE(actual[column] == source[row + step * column]) << "at " << row << ", " << column;
    }
  }
}

}  // namespace
}  // namespace transom::test
