// The real kernel source, on the emulator.
#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "gpu/copy/plan.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"
#include "learn/emulator/backend.hpp"
#include "support/each_architecture.hpp"
#include "support/random_copy.hpp"

namespace transom::gpu {
namespace {

using test::between;

/// Any legal plan must be right, not only those that today's tuning prefers. Small boxes put many tile
/// boundaries into a small array.
std::optional<TilePlan> random_tile_plan(WordNest const& nest, arch::GpuLimits const& gpu,
                                         test::Random& random) {
  std::vector<Box> boxes;
  for_each_box(nest, {64, 8192}, [&](Box const& box) {
    if (make_tile(nest, box)) boxes.insert(boxes.end(), box.elastic ? 20 : 1, box);
  });
  if (boxes.empty()) return std::nullopt;
  Box const& box = boxes[random() % boxes.size()];
  kernels::Tile tile = make_tile(nest, box).value_or(kernels::Tile{});
  int const warp_size = gpu.warp_size;
  set_threads(tile, warp_size * static_cast<int>(between(random, 1, 3)), warp_size);
  while (tile.threads < 2048 && !fits(tile, gpu)) set_threads(tile, tile.threads * 2, warp_size);
  if (!fits(tile, gpu)) return std::nullopt;
  std::optional<TilePlan> plan =
      plan_tiles(nest, box, tile,
                 make_grid(nest, box, tile, {1 << between(random, 0, 14), 1 << between(random, 0, 14)}));
  if (plan && between(random, 0, 3) == 0) plan->tile.index_bits = 64;
  return plan;
}

class EmulatedKernels : public test::OnEachArchitecture {
 protected:
  [[nodiscard]] testing::AssertionResult copies_as_planned(test::CopyProblem const& problem) const {
    return test::copies_correctly(problem, [&](View const& out, ConstView const& in) {
      for (CopyPlan const& plan : plan_copy(make_copy_nest(out, in), gpu))
        std::visit([](auto const& any) { emulator::run(any, 1); }, plan);
    });
  }
};

TEST_P(EmulatedKernels, EveryTileCopiesCorrectly) {
  int tiled = 0;
  for (int round = 0; round < 100; ++round) {
    test::CopyProblem const problem = test::random_copy(random, 1 << between(random, 9, 16));
    ASSERT_TRUE(test::copies_correctly(problem,
                                       [&](View const& out, ConstView const& in) {
                                         WordNest const nest = make_word_nest(make_copy_nest(out, in));
                                         if (std::optional<TilePlan> const plan =
                                                 random_tile_plan(nest, gpu, random)) {
                                           ++tiled;
                                           emulator::run(*plan, random());
                                         } else {
                                           emulator::run(plan_direct(nest, {64, 4, 1}), random());
                                         }
                                       }))
        << "round " << round;
  }
  EXPECT_GT(tiled, 130);
}

TEST_P(EmulatedKernels, ThePlannersChoiceCopiesCorrectly) {
  for (int round = 0; round < 6; ++round) {
    ASSERT_TRUE(copies_as_planned(test::random_copy(random, 1 << 20)));
  }
}

TEST_P(EmulatedKernels, TheMatrixMenuCopiesCorrectly) {
  for (int const element_size : {1, 1, 2, 2, 3, 4, 8, 12, 16}) {
    std::int64_t const multiple = between(random, 0, 2) == 0 ? 32 : 1;
    std::int64_t const rows =
        between(random, 96, between(random, 0, 1) == 0 ? 256 : 1400) / multiple * multiple;
    std::int64_t const columns = (140000 / rows + 32) / multiple * multiple;
    ASSERT_TRUE(copies_as_planned(test::permutation(element_size, {rows, columns}, {1, 0})));
  }
}

INSTANTIATE_TEST_SUITE_P(, EmulatedKernels, test::each_architecture());

}  // namespace
}  // namespace transom::gpu
