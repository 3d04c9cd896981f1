// What the tests on a real GPU share: skipping without one, a private kernel cache, and a copy whose result
// is held against the reference loop.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "exec/device/choice.hpp"
#include "exec/device/memory.hpp"
#include "support/random_copy.hpp"
#include "transom/options.hpp"

namespace transom::test {

inline Device const the_gpu = device::first_gpu();

/// Skips, with the reason, unless there is a GPU and a compiler. Makes no context and loads no compiler.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override;
};

/// For what HIP does not have.
class CudaTest : public GpuTest {
 protected:
  void SetUp() override {
    if (the_gpu.kind() != Device::Kind::cuda) GTEST_SKIP() << "skipped: this is of CUDA's own driver";
    GpuTest::SetUp();
  }
};

/// Before a process's first kernel: points it at a temporary cache, shared with the processes of this run
/// that give the same name.
std::filesystem::path use_cache(char const* name);

/// Runs `job(0)` to `job(count - 1)` on several threads, since most of a test's time goes on compiling.
void in_parallel(std::int64_t count, std::function<void(std::int64_t)> const& job);

/// The axes of a dense array reversed.
CopyProblem reversal(std::int64_t element_size, Dims const& shape);

enum class Buffers { separate, shared };

/// A problem's buffers on the GPU, of exactly the size it needs, so that compute-sanitizer sees an overrun.
class Trial {
 public:
  explicit Trial(CopyProblem problem, Buffers buffers = Buffers::separate, void* stream = nullptr);

  /// New random bytes in both buffers.
  void refill(std::uint64_t seed);
  void copy(Allocator* allocator = nullptr) const;

  /// These wait for the stream, then compare the whole output buffer, gaps included.
  [[nodiscard]] testing::AssertionResult is_correct() const { return output_equals(expected_); }
  [[nodiscard]] testing::AssertionResult is_untouched() const { return output_equals(stale_); }

  [[nodiscard]] device::Buffer const& input() const { return buffers_ == Buffers::shared ? out_ : in_; }

 private:
  [[nodiscard]] testing::AssertionResult output_equals(std::vector<std::byte> const& wanted) const;

  CopyProblem problem_;
  Buffers buffers_;
  void* stream_;
  device::Buffer out_;
  device::Buffer in_;
  std::vector<std::byte> stale_;
  std::vector<std::byte> expected_;
};

/// Captures `run` from the stream, and expects the result to be right after each replay and not before.
void expect_replays(void* stream, std::function<void()> const& run,
                    std::function<testing::AssertionResult()> const& is_correct);

/// One whole trial. An exception is a failure that names the problem.
testing::AssertionResult gpu_copies(CopyProblem const& problem, Buffers buffers = Buffers::separate,
                                    void* stream = nullptr);

}  // namespace transom::test
