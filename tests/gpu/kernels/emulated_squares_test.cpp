// The kernels that transpose squares, on the emulator, inside whole transposes in place.
#include "cpu/copy/copy.hpp"
#include "learn/emulator/backend.hpp"
#include "support/in_place_check.hpp"

namespace transom::test {
namespace {

InPlaceBackend emulated_squares(std::int64_t swap_limit = math::FastDivmod::limit) {
  return {Device::cpu(), test::h100_in_place_tuning, [](LoopNest const& nest) { cpu::copy(nest); },
          [swap_limit](Squares const& squares) {
            for (gpu::SquaresLaunch const& launch : gpu::plan_squares(squares, swap_limit))
              std::visit([&](auto const& work) { emulator::run(work, squares.side); }, launch);
          }};
}

TEST(EmulatedSquares, EveryShapeUpTo40By40) {
  for (InPlaceProblem const& problem : every_matrix(40))
    ASSERT_TRUE(permutes_in_place(problem, emulated_squares()));
}

TEST(EmulatedSquares, EveryAlignmentOfEveryTile) {
  for (InPlaceProblem const& problem : squares_of_every_alignment()) {
    std::int64_t const size = problem.element_bytes;
    std::int64_t const side = problem.shape[1];
    Squares const squares{nullptr, side, size, side * size, size, 1, 0};
    ASSERT_TRUE(std::holds_alternative<gpu::SquareTileSwap>(gpu::plan_squares(squares).at(0))) << side;
    ASSERT_TRUE(permutes_in_place(problem, emulated_squares()));
  }
}

TEST(EmulatedSquares, RandomProblems) {
  Random random(11);
  for (int trial = 0; trial < 100; ++trial)
    ASSERT_TRUE(permutes_in_place(random_in_place(random, 1 << 15), emulated_squares()));
}

TEST(EmulatedSquares, SwapsThatTakeSeveralLaunches) {
  for (std::int64_t const limit : {40, 300, 2000}) {
    EXPECT_TRUE(permutes_in_place({1000, {3, 5, 5}, {0, 2, 1}, 0, 1}, emulated_squares(limit)));
    EXPECT_TRUE(permutes_in_place({4, {23, 301}, {1, 0}, 9000}, emulated_squares(limit)));
  }
}

}  // namespace
}  // namespace transom::test
