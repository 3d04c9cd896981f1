// Matmuls on a real GPU, by each of its paths.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "exec/device/stream.hpp"
#include "gpu/device/harness.hpp"
#include "gpu/runtime/queue.hpp"
#include "reference/verify.hpp"
#include "support/random_matmul.hpp"
#include "support/runtime_checks.hpp"
#include "transom/matmul.hpp"

namespace transom::test {
namespace {

/// A problem's buffers on the GPU, of exactly the size it needs, so that compute-sanitizer sees an overrun.
class MatmulTrial {
 public:
  explicit MatmulTrial(MatmulProblem problem) : problem_(std::move(problem)) {
    for (int which = 0; which < 3; ++which) {
      std::vector<std::byte> const& bytes = problem_.arrays[which].bytes;
      buffers_[which] = device::Buffer(bytes.size(), the_gpu);
      device::upload(buffers_[which].data(), bytes.data(), bytes.size(), the_gpu, stream());
    }
  }

  [[nodiscard]] void* stream() const { return stream_.handle(); }

  void run(std::size_t memory = 0) const {
    auto const array = [&](int which) { return problem_.view(which, buffers_[which].data(), the_gpu); };
    matmul(array(0), array(1), array(2), {.stream = stream(), .dtype = array(0).dtype(), .memory = memory});
  }

  [[nodiscard]] testing::AssertionResult is_correct() const { return problem_.has_result(result()); }

  /// For a matmul that is too large for the plain loop.
  [[nodiscard]] testing::AssertionResult verifies() {
    std::vector bytes = result();
    auto const input = [&](int which) { return problem_.view(which, problem_.arrays[which].bytes.data()); };
    reference::Verdict const verdict =
        reference::verify(problem_.view(0, bytes.data()), Expression("a @ b"),
                          {{"a", input(1)}, {"b", input(2)}}, {.dtype = problem_.arrays[0].dtype});
    return verdict.wrong == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << verdict.example;
  }

 private:
  [[nodiscard]] std::vector<std::byte> result() const {
    std::vector<std::byte> bytes(buffers_[0].size());
    device::download(bytes.data(), buffers_[0].data(), bytes.size(), the_gpu, stream());
    return bytes;
  }

  MatmulProblem problem_;
  device::Stream stream_{the_gpu};
  std::array<device::Buffer, 3> buffers_;
};

/// `make(random, index)` gives each problem.
template <class Make>
void expect_all_multiply(std::int64_t count, Make const& make, std::size_t memory = 0) {
  in_parallel(count, [&](std::int64_t index) {
    Random random(index);
    MatmulTrial const trial(make(random, index));
    EXPECT_NO_THROW(trial.run(memory)) << index;
    EXPECT_TRUE(trial.is_correct()) << index;
  });
}

/// The parameter is the path that is forced, if any.
class GpuMatmul : public GpuTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped()) return;
    arch::TensorCores const needed = GetParam() == "wgmma" ? arch::TensorCores::warpgroup
                                     : GetParam() == "mma" ? arch::TensorCores::warp
                                                           : arch::TensorCores::none;
    if (gpu::Queue(the_gpu, nullptr).compiler_limits().tensor_cores < needed)
      GTEST_SKIP() << "skipped: this GPU has no " << GetParam();
    ::setenv("TRANSOM_GPU_PRODUCT", GetParam() == "chosen" ? "" : GetParam().c_str(), 1);
  }
  void TearDown() override { ::unsetenv("TRANSOM_GPU_PRODUCT"); }

  [[nodiscard]] static bool takes_floats() { return GetParam() == "chosen" || GetParam() == "portable"; }
};

TEST_P(GpuMatmul, RandomShapesLayoutsAndValues) {
  constexpr std::array dtypes{int32,   int64,   int8,       int32,   uint64,   uint16,
                              float32, float16, complex128, float64, bfloat16, complex64};
  expect_all_multiply(24, [&](Random& random, std::int64_t index) {
    auto const side = [&] {
      return one_in(random, 3) ? 16 * between(random, 1, 18)
                               : between(random, 1, one_in(random, 3) ? 5 : 290);
    };
    return random_matmul(random, {random_batch(random, 1), side(), side(), side()},
                         dtypes[index % (takes_floats() ? 12 : 6)]);
  });
}

TEST_P(GpuMatmul, WorstValuesWhereAccumulatorsOverflow) {
  constexpr std::array<std::int64_t, 6> lengths{1, 2, 16'513, 66'052, 131'073, 1'000'000};
  constexpr std::array<std::array<DType, 2>, 4> dtypes{
      {{int32, int32}, {uint8, uint64}, {int64, int64}, {uint64, uint64}}};
  constexpr std::array<std::uint64_t, 5> patterns{~0ULL, 1ULL << 63, ~0ULL >> 1, 0x8080808080808080,
                                                  0x80FFFFFFFFFFFFFF};
  // Enough matrices to avoid split-K, which would shorten the sums. All are one row and one column, repeated.
  constexpr std::int64_t count = 160;
  in_parallel(std::ssize(lengths) * std::ssize(dtypes), [&](std::int64_t index) {
    std::int64_t const k = lengths[index % lengths.size()];
    auto const [inputs, dtype] = dtypes[index / lengths.size()];
    auto const unused = static_cast<int>(64 - 8 * inputs.size());
    device::Stream const stream(the_gpu);
    device::Buffer const element(8, the_gpu);
    device::Buffer const out(count * 4 * dtype.size(), the_gpu);
    for (std::uint64_t const pattern : patterns) {
      std::uint64_t const value =
          inputs == int32 ? static_cast<std::int64_t>(pattern) >> unused : pattern >> unused;
      device::upload(element.data(), &value, 8, the_gpu, stream.handle());
      matmul(View(out.data(), dtype, {count, 2, 2},
                  {1 * dtype.size(), 2 * count * dtype.size(), count * dtype.size()}, the_gpu),
             ConstView(element.data(), inputs, {count, 2, k}, {0, 0, 0}, the_gpu),
             ConstView(element.data(), inputs, {k, 2}, {0, 0}, the_gpu),
             {.stream = stream.handle(), .dtype = dtype});
      std::vector<std::byte> bytes(out.size());
      device::download(bytes.data(), out.data(), bytes.size(), the_gpu, stream.handle());
      std::uint64_t const right = value * value * k;
      for (std::size_t at = 0; at < bytes.size(); at += dtype.size()) {
        ASSERT_EQ(std::memcmp(&bytes[at], &right, dtype.size()), 0)
            << value << " in " << to_string(inputs) << ", k = " << k;
      }
    }
  });
}

TEST_P(GpuMatmul, LongSumsOfFewResults) {
  expect_all_multiply(8, [](Random& random, std::int64_t index) {
    return dense_matmul(random, {{}, 4, 6, index < 4 ? 131'073 : 66'052}, index % 2 == 0 ? int32 : int64,
                        index % 2 == 0 ? int32 : int64, index / 2 % 2 == 0 ? Values::any : Values::one_large);
  });
}

TEST_P(GpuMatmul, ManyTilesForEachMultiprocessor) {
  constexpr std::array<std::array<DType, 2>, 3> dtypes{{{int8, int32}, {int32, int32}, {int64, int64}}};
  in_parallel(6, [&](std::int64_t index) {
    Random random(index);
    auto const [inputs, dtype] = dtypes[index / 2];
    MatmulTrial trial(dense_matmul(random, {{}, 3300, 3000, 700}, inputs, dtype,
                                   index % 2 == 0 ? Values::any : Values::one_large));
    trial.run();
    EXPECT_TRUE(trial.verifies()) << index;
  });
}

TEST_P(GpuMatmul, LargeInt64TakesResiduesOrLimbsByItsValues) {
  in_parallel(4, [&](std::int64_t index) {
    Random random(index);
    MatmulTrial trial(dense_matmul(random, {{}, 4000, 4097, 2500}, index == 3 ? uint64 : int64,
                                   index == 3 ? uint64 : int64, index == 1 ? Values::small : Values::any));
    trial.run(index == 2 ? 400 << 20 : 0);
    EXPECT_TRUE(trial.verifies()) << index;
  });
}

TEST_P(GpuMatmul, LittleScratchMeansMorePanels) {
  expect_all_multiply(
      2,
      [](Random& random, std::int64_t index) {
        return dense_matmul(random, {{}, index == 0 ? 600 : 20, 30, index == 0 ? 500 : 9000}, int32, int32,
                            Values::any);
      },
      600 << 10);
}

TEST_P(GpuMatmul, AFirstMatmulIsCaptured) {
  Random random(1);
  auto const capture = [&](DType dtype) {
    MatmulTrial const trial(dense_matmul(random, {{}, 130, 70, 300}, dtype, dtype, Values::any));
    expect_replays(trial.stream(), [&] { trial.run(); }, [&] { return trial.is_correct(); });
  };
  capture(int32);
  if (!takes_floats()) return;
  capture(float32);
  prepare(the_gpu);
  capture(float32);
}

INSTANTIATE_TEST_SUITE_P(Paths, GpuMatmul, testing::Values("chosen", "wgmma", "mma", "portable"),
                         [](auto const& test) { return test.param; });

using GpuPrecision = GpuTest;

TEST_F(GpuPrecision, NoVariableOfTheVendorsLowersIt) {
  ScopedVariable const tf32("NVIDIA_TF32_OVERRIDE", "1");
  ScopedVariable const single("CUBLAS_EMULATE_SINGLE_PRECISION", "1");
  ScopedVariable const twice("CUBLAS_EMULATE_DOUBLE_PRECISION", "1");
  ScopedVariable const bits("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT", "8");
  ScopedVariable const eager("CUBLAS_EMULATION_STRATEGY", "eager");
  test_in_new_process([] {
    // Every bit of the one factor counts, and no sum of these products rounds.
    constexpr std::int64_t side = 1024;
    for (DType const dtype : {float32, complex64, float64, complex128}) {
      double const value = dtype == float32 || dtype == complex64 ? 1 + 0x1p-23 : 1 + 0x1p-52;
      std::vector<double> diagonal(side * side);
      for (std::int64_t at = 0; at < side; ++at) diagonal[at * (side + 1)] = value;
      std::vector<double> const ones(side * side, 1);
      std::array<std::vector<std::byte>, 4> bytes;
      auto const matrix = [&](int which) {
        bytes[which].resize(side * side * dtype.size());
        return View(bytes[which].data(), dtype, {side, side});
      };
      evaluate(matrix(0), Expression("A"), {{"A", view(diagonal.data(), {side, side})}}, {.dtype = dtype});
      evaluate(matrix(1), Expression("A"), {{"A", view(ones.data(), {side, side})}}, {.dtype = dtype});
      evaluate(matrix(2), Expression("A * k"), {{"A", matrix(1)}, {"k", value}});
      matmul(matrix(3), matrix(0), matrix(1), {.device = the_gpu});
      EXPECT_TRUE(bytes[3] == bytes[2]) << to_string(dtype);
    }
  });
}

using StreamedGpuMatmul = GpuTest;

TEST_F(StreamedGpuMatmul, HostOperandsPassThroughLittleMemory) {
  constexpr std::array dtypes{int32, int64, float16, float32};
  in_parallel(12, [&](std::int64_t index) {
    Random random(index);
    std::array<MatmulShape, 3> const shapes{{{{}, 700, 600, 40}, {{}, 9, 7, 200'000}, {{50, 3}, 40, 30, 50}}};
    MatmulProblem problem = random_matmul(random, shapes[index % 3],
                                          index % 3 == 1 && index / 3 == 2 ? bfloat16 : dtypes[index / 3]);
    std::vector result = problem.arrays[0].bytes;
    int reports = 0;
    matmul(problem.view(0, result.data()), problem.view(1, problem.arrays[1].bytes.data()),
           problem.view(2, problem.arrays[2].bytes.data()),
           {.dtype = problem.arrays[0].dtype,
            .device = the_gpu,
            .memory = 1 << 20,
            .progress = [](void* count, double /*fraction*/) { ++*static_cast<int*>(count); },
            .progress_context = &reports});
    EXPECT_TRUE(problem.has_result(result)) << index;
    EXPECT_GT(reports, 1) << index;
  });
}

}  // namespace
}  // namespace transom::test
