// Panels through a device's memory, with the CPU for the device.
#include "exec/streamed_matmul.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "exec/device/pinned_staging.hpp"
#include "exec/evaluate.hpp"
#include "reference/backend.hpp"
#include "support/random_matmul.hpp"

namespace transom::exec {
namespace {

/// Sends each matmul through so much memory.
class InPanels : public reference::Backend {
 public:
  explicit InPanels(std::int64_t memory) : memory_(memory) {}

  void multiply(expr::Matmul const& matmul) override {
    PanelPlan const plan = plan_panels(matmul, memory_);
    EXPECT_LE(plan.bytes(), memory_);
    cuts_terms = plan.size.k < matmul.k;
    auto const record = [](void* context, double fraction) {
      static_cast<std::vector<double>*>(context)->push_back(fraction);
    };
    reference::Backend arithmetic;
    stream_panels(matmul, plan, arithmetic, Device::cpu(), nullptr,
                  {.progress = record, .progress_context = &progress});
  }

  bool cuts_terms = false;
  std::vector<double> progress;

 private:
  std::int64_t memory_;
};

TEST(StreamedMatmul, IsCorrectWithinAnyMemory) {
  test::Random random(1);
  int cut_terms = 0;
  for (int round = 0; round < 80; ++round) {
    test::MatmulShape const shape{test::random_batch(random, 2), test::between(random, 1, 20),
                                  test::between(random, 1, 20), test::between(random, 1, 150)};
    test::MatmulProblem problem =
        test::random_matmul(random, shape, std::array{int8, int32, uint64, float16, complex64}[round % 5]);
    std::vector result = problem.arrays[0].bytes;
    InPanels backend(std::int64_t{4096} << test::between(random, 0, 4));
    evaluate_with(backend, problem.view(0, result.data()), Expression("a @ b"),
                  {{"a", problem.view(1, problem.arrays[1].bytes.data())},
                   {"b", problem.view(2, problem.arrays[2].bytes.data())}},
                  {.dtype = problem.arrays[0].dtype});
    ASSERT_TRUE(problem.has_result(result));
    EXPECT_TRUE(std::ranges::is_sorted(backend.progress));
    EXPECT_EQ(backend.progress.back(), 1);
    cut_terms += backend.cuts_terms ? 1 : 0;
  }
  EXPECT_GT(cut_terms, 10);
}

TEST(StreamedMatmul, AFactorThatFitsIsSentOnce) {
  constexpr std::int64_t side = 100'000;
  expr::Matrices const bytes{nullptr, Type::int8, side, 1, {}};
  PanelPlan const plan = plan_panels(
      {{}, side, side, side, {nullptr, Type::int32, 4 * side, 4, {}}, bytes, bytes}, std::int64_t{18} << 30);
  EXPECT_EQ(plan.size.k, side);
  EXPECT_EQ(plan.a.count * plan.b.count, 2);
}

TEST(PinnedStaging, MovesAnyLayoutThroughSlotsOfAnySize) {
  std::vector<int> numbers(std::size_t{3} * 5 * 7);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::size_t const slot : {4, 8, 16, 44, 60, 130, 4096}) {
    device::PinnedStaging staging(Device::cpu(), slot);
    std::vector<int> dense(numbers.size());
    std::vector<int> back(numbers.size());
    auto* const there = reinterpret_cast<std::byte*>(dense.data());
    staging.upload(there, view(numbers.data(), {3, 5, 7}).transposed());
    EXPECT_EQ(dense[(6 * 5 + 2) * 3 + 1], (1 * 5 + 2) * 7 + 6);
    staging.download(view(back.data(), {3, 5, 7}).transposed(), there);
    EXPECT_EQ(back, numbers);
  }
}

}  // namespace
}  // namespace transom::exec
