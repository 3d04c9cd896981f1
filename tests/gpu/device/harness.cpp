#include "gpu/device/harness.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <utility>

#include "exec/device/stream.hpp"
#include "gpu/device/caller_api.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/runtime/runtime.hpp"
#include "reference/backend.hpp"
#include "transom/copy.hpp"
#include "transom/threads.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;

/// Made by the first process of a run, inherited by those it starts, and removed when the first exits.
class RunFolder {
 public:
  RunFolder() {
    if (char const* const inherited = std::getenv(variable)) {
      path_ = inherited;
      return;
    }
    path_ = (fs::temp_directory_path() / "transom-gpu-test-XXXXXX").string();
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
    ::setenv(variable, path_.c_str(), 1);
    owned_ = true;
  }
  ~RunFolder() {
    std::error_code ignored;
    if (owned_) fs::remove_all(path_, ignored);
  }
  RunFolder(RunFolder const&) = delete;
  RunFolder& operator=(RunFolder const&) = delete;

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  static constexpr char const* variable = "TRANSOM_TEST_FOLDER";
  std::string path_;
  bool owned_ = false;
};

}  // namespace

fs::path use_cache(char const* name) {
  static RunFolder const run;
  fs::path folder = run.path() / name;
  ::setenv("TRANSOM_CACHE_DIR", folder.c_str(), 1);
  return folder;
}

void GpuTest::SetUp() {
  [[maybe_unused]] static fs::path const cache = use_cache("shared");
  try {
    static_cast<void>(gpu::Runtime::of(the_gpu).driver().find_compiler(the_gpu.index()));
  } catch (Error const& error) {
    GTEST_SKIP() << "skipped, for want of a GPU: " << error.what();
  }
}

void in_parallel(std::int64_t count, std::function<void(std::int64_t)> const& job) {
  std::atomic<std::int64_t> next = 0;
  std::vector<std::jthread> threads(std::min(num_threads(), 16));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      try {
        for (std::int64_t index = next++; index < count; index = next++) job(index);
      } catch (std::exception const& error) {
        ADD_FAILURE() << error.what();
      }
    });
  }
}

CopyProblem reversal(std::int64_t element_size, Dims const& shape) {
  Dims axes;
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) axes.push_back(axis);
  return permutation(element_size, shape, axes);
}

Trial::Trial(CopyProblem problem, Buffers buffers, void* stream)
    : problem_(std::move(problem)), buffers_(buffers), stream_(stream) {
  bool const shared = buffers == Buffers::shared;
  out_ =
      device::Buffer(shared ? std::max(problem_.out.bytes, problem_.in.bytes) : problem_.out.bytes, the_gpu);
  if (!shared) in_ = device::Buffer(problem_.in.bytes, the_gpu);
  refill(1);
}

void Trial::refill(std::uint64_t seed) {
  std::vector<std::byte> source(in_.size());
  stale_.resize(out_.size());
  fill_random(source, 2 * seed);
  fill_random(stale_, 2 * seed + 1);
  device::upload(in_.data(), source.data(), source.size(), the_gpu, stream_);
  device::upload(out_.data(), stale_.data(), stale_.size(), the_gpu, stream_);

  expected_ = stale_;
  reference::copy(problem_.out_view(expected_.data()),
                  problem_.in_view(buffers_ == Buffers::shared ? stale_.data() : source.data()));
}

void Trial::copy(Allocator* allocator) const {
  transom::copy(problem_.out_view(out_.data(), the_gpu), problem_.in_view(input().data(), the_gpu),
                {.stream = stream_, .allocator = allocator});
}

testing::AssertionResult Trial::output_equals(std::vector<std::byte> const& wanted) const {
  std::vector<std::byte> found(out_.size());
  device::download(found.data(), out_.data(), found.size(), the_gpu, stream_);
  if (found.empty() || std::memcmp(found.data(), wanted.data(), found.size()) == 0) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "output byte "
                                     << std::ranges::mismatch(found, wanted).in1 - found.begin()
                                     << " is wrong for " << to_string(problem_);
}

void expect_replays(void* stream, std::function<void()> const& run,
                    std::function<testing::AssertionResult()> const& is_correct) {
  gpu::CallerApi const api = gpu::load_caller_api(the_gpu);
  gpu::Queue const context(the_gpu, nullptr);
  void* graph = nullptr;
  void* executable = nullptr;
  ASSERT_EQ(api.begin_capture(stream, 0), 0);
  run();
  ASSERT_EQ(api.end_capture(stream, &graph), 0);
  EXPECT_FALSE(is_correct());
  ASSERT_EQ(api.instantiate(&executable, graph, 0), 0);
  for (int replay = 0; replay < 2; ++replay) {
    ASSERT_EQ(api.launch_graph(executable, stream), 0);
    EXPECT_TRUE(is_correct());
  }
}

testing::AssertionResult gpu_copies(CopyProblem const& problem, Buffers buffers, void* stream) {
  try {
    Trial const trial(problem, buffers, stream);
    trial.copy();
    return trial.is_correct();
  } catch (Error const& error) {
    return testing::AssertionFailure() << error.what() << ", for " << to_string(problem);
  }
}

}  // namespace transom::test
