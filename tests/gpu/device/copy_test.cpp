// Every layout gives the reference loop's bytes. Outputs start full of other random bytes, so an element that
// is skipped shows as surely as one that is wrong.
#include "transom/copy.hpp"

#include <array>
#include <vector>

#include "exec/device/stream.hpp"
#include "gpu/device/harness.hpp"

namespace transom::test {
namespace {

using GpuCopy = GpuTest;

void expect_all_correct(std::vector<CopyProblem> const& problems, Buffers buffers = Buffers::separate) {
  in_parallel(std::ssize(problems), [&](std::int64_t index) {
    device::Stream const stream(the_gpu);
    EXPECT_TRUE(gpu_copies(problems[index], buffers, stream.handle()));
  });
}

/// Every other output has bytes after its end, so that an overrun shows without compute-sanitizer too.
std::vector<CopyProblem> random_problems(std::uint64_t seed, int count, int least_bits, int most_bits) {
  Random random(seed);
  std::vector<CopyProblem> problems;
  for (int index = 0; index < count; ++index) {
    problems.push_back(random_copy(random, std::int64_t{1} << between(random, least_bits, most_bits)));
    if (index % 2 == 1) problems.back().out.bytes += 256;
  }
  return problems;
}

Dims repeated(std::int64_t extent, int rank) {
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(extent);
  return shape;
}

void shift(Placement& placement, std::int64_t bytes) {
  placement.first += bytes;
  placement.bytes += bytes;
}

void flip(Placement& placement, Dims const& shape, std::size_t axis) {
  placement.first += placement.strides[axis] * (shape[axis] - 1);
  placement.strides[axis] = -placement.strides[axis];
}

/// A test for each seed, so that a slow tool can share them out among processes.
class RandomGpuCopy : public GpuTest, public testing::WithParamInterface<int> {};

TEST_P(RandomGpuCopy, SmallLayouts) { expect_all_correct(random_problems(100 + GetParam(), 40, 0, 16)); }
TEST_P(RandomGpuCopy, MediumLayouts) { expect_all_correct(random_problems(200 + GetParam(), 20, 17, 21)); }
TEST_P(RandomGpuCopy, LargeLayouts) { expect_all_correct(random_problems(300 + GetParam(), 12, 22, 24)); }
TEST_P(RandomGpuCopy, Overlaps) {
  expect_all_correct(random_problems(400 + GetParam(), 6, 4, 21), Buffers::shared);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGpuCopy, testing::Range(0, 8));

TEST_F(GpuCopy, SizesThatAreNoMultipleOfATile) {
  std::vector<CopyProblem> problems;
  for (int const size : {1, 2, 3, 4, 8, 12, 16}) {
    for (Dims const& shape : {Dims{1021, 1031}, Dims{1040, 1008}, Dims{65, 8193}, Dims{67, 71, 129}}) {
      problems.push_back(reversal(size, shape));
    }
  }
  expect_all_correct(problems);
}

TEST_F(GpuCopy, ShortAxes) {
  std::vector<CopyProblem> problems;
  for (int const size : {1, 2, 4}) {
    for (int const channels : {2, 3, 5}) {
      problems.push_back(permutation(size, {721, 1283, channels}, {2, 0, 1}));
      problems.push_back(permutation(size, {channels, 720, 1280}, {1, 2, 0}));
      problems.push_back(permutation(size, {721, 1283, channels}, {1, 0, 2}));
    }
  }
  expect_all_correct(problems);
}

TEST_F(GpuCopy, MoreTilesThanAGridsSecondDimensionHolds) {
  expect_all_correct({reversal(4, {1048561, 4}), reversal(4, {4, 1048561}), reversal(4, {2097121, 1}),
                      permutation(4, {65536, 5, 7}, {0, 2, 1}), permutation(1, {65536, 32, 16}, {0, 2, 1})});
}

TEST_F(GpuCopy, DegenerateAxes) {
  expect_all_correct({reversal(4, {800, 600, 1}), permutation(4, {800, 600, 1}, {1, 0, 2}),
                      reversal(4, {1, 1, 1, 1}), reversal(4, {}), reversal(4, {1, 0, 32, 32})});
}

TEST_F(GpuCopy, HighRank) {
  Dims rank_64 = repeated(1, 64);
  for (int axis = 0; axis < 64; axis += 4) rank_64[axis] = 2;
  expect_all_correct({reversal(4, repeated(3, 15)), reversal(8, repeated(2, 20)),
                      reversal(1, repeated(2, 22)), reversal(2, rank_64)});
}

TEST_F(GpuCopy, MisalignedBuffersWithAlignedExtents) {
  std::vector<CopyProblem> problems;
  for (int const size : {1, 2, 3, 4, 8, 12, 16}) {
    for (auto const [out, in] : {std::array{size, size}, {0, 82}, {1, 0}}) {
      CopyProblem& problem = problems.emplace_back(reversal(size, {1024, 768}));
      shift(problem.out, out);
      shift(problem.in, in);
    }
  }
  expect_all_correct(problems);
}

TEST_F(GpuCopy, NegativeStrides) {
  std::vector<CopyProblem> problems;
  for (int const size : {1, 4}) {
    for (std::size_t const axis : {0, 1}) {
      for (CopyProblem problem : {reversal(size, {1024, 1001}), permutation(size, {1024, 1001}, {0, 1})}) {
        flip(problem.in, problem.shape, axis);
        problems.push_back(problem);
        flip(problem.out, problem.shape, 1 - axis);
        problems.push_back(problem);
      }
    }
  }
  expect_all_correct(problems);
}

TEST_F(GpuCopy, Broadcasts) {
  std::vector<CopyProblem> problems;
  for (Dims const& strides : {Dims{0, 0}, Dims{0, 4}, Dims{4, 0}}) {
    CopyProblem& problem = problems.emplace_back(reversal(4, {1001, 1001}));
    problem.in = {.strides = strides, .first = 0, .bytes = 4 + 1000 * (strides[0] + strides[1])};
  }
  expect_all_correct(problems);
}

TEST_F(GpuCopy, TransposeOverItsOwnInput) {
  CopyProblem slid = permutation(4, {1 << 20}, {0});
  shift(slid.out, 4);
  expect_all_correct({reversal(4, {91, 91}), reversal(4, {512, 512}), reversal(8, {3, 2}), slid},
                     Buffers::shared);

  std::array values{0, 1, 2, 3};
  device::Buffer const buffer(sizeof values, the_gpu);
  View const a(buffer.data(), int32, {2, 2}, the_gpu);
  device::upload(buffer.data(), values.data(), sizeof values, the_gpu);
  copy(a, a.transposed());
  device::download(values.data(), buffer.data(), sizeof values, the_gpu);
  EXPECT_EQ(values, (std::array{0, 2, 1, 3}));
}

}  // namespace
}  // namespace transom::test
