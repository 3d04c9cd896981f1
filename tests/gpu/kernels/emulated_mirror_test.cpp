// The kernels that mirror squares, on the emulator, inside whole transposes in place.
#include "cpu/copy.hpp"
#include "emulator/copy_kernels.hpp"
#include "support/in_place_check.hpp"

namespace transom::test {
namespace {

InPlaceBackend emulated_mirrors(std::int64_t swap_limit = portable::Divider::limit) {
  return {Device::cpu(), ops::gpu_in_place_tuning, [](LoopNest const& nest) { cpu::copy(nest); },
          [swap_limit](Squares const& squares) {
            for (gpu::MirrorLaunch const& launch : gpu::plan_mirror(squares, swap_limit))
              std::visit([&](auto const& work) { emulator::run(work, squares.side); }, launch);
          }};
}

TEST(EmulatedMirror, EveryShapeUpTo40By40) {
  for (InPlaceProblem const& problem : every_matrix(40))
    ASSERT_TRUE(permutes_in_place(problem, emulated_mirrors()));
}

TEST(EmulatedMirror, EveryAlignmentOfEveryTile) {
  for (InPlaceProblem const& problem : squares_of_every_alignment()) {
    std::int64_t const size = problem.element_bytes;
    std::int64_t const side = problem.shape[1];
    Squares const squares{nullptr, side, size, side * size, size, 1, 0};
    ASSERT_TRUE(std::holds_alternative<gpu::TileMirror>(gpu::plan_mirror(squares).at(0))) << side;
    ASSERT_TRUE(permutes_in_place(problem, emulated_mirrors()));
  }
}

TEST(EmulatedMirror, RandomProblems) {
  Random random(11);
  for (int trial = 0; trial < 100; ++trial)
    ASSERT_TRUE(permutes_in_place(random_in_place(random, 1 << 15), emulated_mirrors()));
}

TEST(EmulatedMirror, SwapsThatTakeSeveralLaunches) {
  for (std::int64_t const limit : {40, 300, 2000}) {
    EXPECT_TRUE(permutes_in_place({1000, {3, 5, 5}, {0, 2, 1}, 0, 1}, emulated_mirrors(limit)));
    EXPECT_TRUE(permutes_in_place({4, {23, 301}, {1, 0}, 9000}, emulated_mirrors(limit)));
  }
}

}  // namespace
}  // namespace transom::test
