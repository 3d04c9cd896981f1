// Arrays whose counts or offsets pass 2^31 and 2^32. The reference loop would take minutes, so each input
// byte is a function of its offset, and threads check pieces of the output against that function.
#include <algorithm>
#include <atomic>
#include <vector>

#include "exec/device/stream.hpp"
#include "gpu/device/harness.hpp"
#include "transom/copy.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom::test {
namespace {

constexpr std::int64_t piece_bytes = 8 << 20;

/// Depends on every bit of the offset, so an offset that wrapped reads a different value.
std::byte pattern(std::int64_t offset) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::uint64_t const mixed = static_cast<std::uint64_t>(offset) * odd;
  return static_cast<std::byte>(((mixed ^ (mixed >> 32)) * odd) >> 56);
}

std::int64_t pieces_in(std::int64_t count, std::int64_t piece) { return (count + piece - 1) / piece; }

/// One for each thread, kept so that its pages are touched only once.
std::byte* staging() {
  thread_local std::vector<std::byte> bytes(piece_bytes);
  return bytes.data();
}

void fill_with_pattern(device::Buffer const& buffer) {
  auto const size = static_cast<std::int64_t>(buffer.size());
  in_parallel(pieces_in(size, piece_bytes), [&](std::int64_t piece) {
    std::int64_t const first = piece * piece_bytes;
    std::int64_t const count = std::min(piece_bytes, size - first);
    std::byte* const bytes = staging();
    for (std::int64_t at = 0; at < count; ++at) bytes[at] = pattern(first + at);
    device::upload(buffer.data() + first, bytes, count, the_gpu, device::Stream(the_gpu).handle());
  });
}

/// Walks the elements in C order from the one numbered `element`, keeping its offset in one buffer.
class Walk {
 public:
  Walk(Dims const& shape, Placement const& placement, std::int64_t element)
      : shape_(shape), strides_(placement.strides), index_(shape), offset_(placement.first) {
    for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      index_[axis] = element % shape[axis];
      element /= shape[axis];
      offset_ += index_[axis] * strides_[axis];
    }
  }

  [[nodiscard]] std::int64_t offset() const { return offset_; }

  void advance() {
    for (auto axis = std::ssize(shape_) - 1; axis >= 0; --axis) {
      offset_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) return;
      offset_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
  }

 private:
  Dims shape_;
  Dims strides_;
  Dims index_;
  std::int64_t offset_;
};

/// How many elements in C order lie side by side in the output.
std::int64_t contiguous_run(CopyProblem const& problem) {
  std::int64_t run = 1;
  for (auto axis = std::ssize(problem.shape) - 1; axis >= 0; --axis) {
    if (problem.out.strides[axis] != run * problem.element_size) break;
    run *= problem.shape[axis];
  }
  return run;
}

std::int64_t count_right_elements(CopyProblem const& problem, device::Buffer const& out) {
  std::int64_t const size = problem.element_size;
  std::int64_t const run = contiguous_run(problem);
  std::int64_t const piece = piece_bytes / size;
  std::int64_t const pieces_in_run = pieces_in(run, piece);
  std::atomic<std::int64_t> total = 0;
  in_parallel(problem.out_view(out.data()).size() / run * pieces_in_run, [&](std::int64_t job) {
    std::int64_t const first_in_run = job % pieces_in_run * piece;
    std::int64_t const first = job / pieces_in_run * run + first_in_run;
    std::int64_t const count = std::min(piece, run - first_in_run);
    std::byte* const found = staging();
    device::download(found, out.data() + Walk(problem.shape, problem.out, first).offset(), count * size,
                     the_gpu, device::Stream(the_gpu).handle());
    std::int64_t right = 0;
    Walk in(problem.shape, problem.in, first);
    for (std::int64_t element = 0; element < count; ++element, in.advance()) {
      bool same = true;
      for (std::int64_t at = 0; at < size; ++at)
        same &= found[element * size + at] == pattern(in.offset() + at);
      right += same ? 1 : 0;
    }
    total += right;
  });
  return total;
}

/// Empty if there is none.
device::Buffer buffer_if_room(std::int64_t bytes) {
  try {
    return device::Buffer(bytes, the_gpu);
  } catch (Error const& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return {};
  }
}

void expect_correct(CopyProblem const& problem) {
  device::Buffer const in = buffer_if_room(problem.in.bytes);
  device::Buffer const out = buffer_if_room(problem.out.bytes);
  if (in.size() == 0 || out.size() == 0) GTEST_SKIP() << "skipped, for want of GPU memory";
  fill_with_pattern(in);
  device::fill_bytes(out.data(), std::byte{0}, out.size(), the_gpu);
  View const out_view = problem.out_view(out.data(), the_gpu);
  copy(out_view, problem.in_view(in.data(), the_gpu));
  device::synchronize(the_gpu);
  EXPECT_EQ(count_right_elements(problem, out), out_view.size()) << to_string(problem);
}

using LargeIndex = GpuTest;

TEST_F(LargeIndex, JustBelow2To31) { expect_correct(reversal(1, {46339, 46341})); }
TEST_F(LargeIndex, Exactly2To31) { expect_correct(reversal(1, {32768, 65536})); }
TEST_F(LargeIndex, JustAbove2To31) { expect_correct(reversal(1, {46341, 46343})); }
TEST_F(LargeIndex, JustBelow2To32) { expect_correct(reversal(1, {65535, 65537})); }
TEST_F(LargeIndex, JustAbove2To32) { expect_correct(reversal(1, {65537, 65539})); }
TEST_F(LargeIndex, AlignedAbove2To32) { expect_correct(reversal(1, {65536, 65552})); }
TEST_F(LargeIndex, OneAxisAbove2To31) { expect_correct(reversal(1, {(std::int64_t{1} << 31) + 11, 2})); }
TEST_F(LargeIndex, FewerThan2To31ElementsInMoreThan4GiB) { expect_correct(reversal(4, {32771, 32779})); }
TEST_F(LargeIndex, ThreeAxesReversed) { expect_correct(reversal(2, {5800, 5800, 64})); }

TEST_F(LargeIndex, InPlaceAcross4GiB) {
  for (CopyProblem const& problem :
       {reversal(4, {32772, 32772}), reversal(1, {65551, 65551}), reversal(2, {40009, 60013})}) {
    device::Buffer const array = buffer_if_room(problem.in.bytes);
    if (array.size() == 0) GTEST_SKIP() << "skipped, for want of GPU memory";
    fill_with_pattern(array);
    View const result = transpose_inplace(View(array.data(), DType::opaque(problem.element_size),
                                               {problem.shape[1], problem.shape[0]}, the_gpu));
    device::synchronize(the_gpu);
    EXPECT_EQ(count_right_elements(problem, array), result.size()) << to_string(problem);
  }
}

TEST_F(LargeIndex, Rank28Reversed) {
  Dims shape;
  for (int axis = 0; axis < 28; ++axis) shape.push_back(2);
  expect_correct(reversal(8, shape));
}

TEST_F(LargeIndex, FewElementsWithOffsetsAcross4GiB) {
  constexpr std::int64_t rows = 70;
  constexpr std::int64_t pitch = (64 << 20) + 4;
  for (std::int64_t const columns : {3, 4099}) {
    std::int64_t const bytes = (rows - 1) * pitch + columns * 4;
    CopyProblem gather = reversal(4, {rows, columns});
    gather.in = {.strides = {4, pitch}, .first = 0, .bytes = bytes};
    expect_correct(gather);
    gather.in = {.strides = {4, -pitch}, .first = (rows - 1) * pitch, .bytes = bytes};
    expect_correct(gather);

    CopyProblem scatter = reversal(4, {columns, rows});
    scatter.out = {.strides = {pitch, 4}, .first = 0, .bytes = bytes};
    expect_correct(scatter);
  }
}

TEST_F(LargeIndex, BroadcastToMoreThan2To32) {
  CopyProblem problem = permutation(1, {65537, 65539}, {0, 1});
  problem.in = {.strides = {1, 0}, .first = 0, .bytes = 65537};
  expect_correct(problem);
  problem.in = {.strides = {0, 1}, .first = 0, .bytes = 65539};
  expect_correct(problem);
}

}  // namespace
}  // namespace transom::test
