// Which reductions join what uses them, and which launches overlap.
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "gpu/map/shortcuts.cuh"
#include "gpu/overlap.hpp"
#include "support/program_planner.hpp"

namespace transom::gpu {
namespace {

using test::ProgramPlanner;

char const* const softmax =
    "y = x.astype(float32); e = exp(y - max(y, -1, keepdims=True)); (e / sum(e, -1, "
    "keepdims=True)).astype(x.dtype)";

kernels::Chain only_chain(ProgramPlanner const& planner) {
  EXPECT_EQ(planner.launches.size(), 1);
  EXPECT_EQ(planner.scratch_bytes, 0);
  return planner.launches.at(0).plan.tile.chain;
}

TEST(ChainPlan, HoldsARowInABlockOrElseInACluster) {
  kernels::Chain const block = only_chain({softmax, bfloat16, {9000, 3000}});
  EXPECT_EQ(block.stages, 2);
  EXPECT_EQ(block.cluster + block.sweeps, 0);
  EXPECT_GT(only_chain({softmax, bfloat16, {900, 100'000}}).cluster, 1);
}

TEST(ChainPlan, SweepsALongRowWhereThereAreNoClusters) {
  for (char const* const target : {"sm_80", "gfx90a"}) {
    kernels::Chain const chain = only_chain({softmax, bfloat16, {900, 70'000}, target});
    EXPECT_EQ(chain.sweeps, 1) << target;
    EXPECT_EQ(chain.cluster, 0) << target;
  }
}

TEST(ChainPlan, TakesPassesWhereASpanFitsNowhereOrTooFewBlocksWouldWork) {
  for (Dims const& shape : {Dims{64, 1 << 24}, Dims{2, 1 << 20}}) {
    for (auto const& launch : ProgramPlanner(softmax, float32, shape).launches)
      EXPECT_EQ(launch.plan.tile.chain.stages, 0);
  }
}

TEST(ChainPlan, ScalesBlocksAlongBothAxesInOneLaunch) {
  char const* const text =
      "r = x.reshape(x.shape[0], -1, 64); c = x.T.reshape(x.shape[1], -1, 64);"
      "a = max(r, 2, keepdims=True); b = max(c, 2, keepdims=True);"
      "a / 127, (r / a).astype(int8), (c / b).astype(int8), b / 127";
  kernels::Chain const chain = only_chain({text, float32, {4096, 1920}});
  EXPECT_EQ(chain.stages, 1);
  EXPECT_EQ(chain.exchange_count, 2);
}

TEST(ChainPlan, NewRowCountsCompileNothing) {
  auto const source = [](std::int64_t rows) {
    return ProgramPlanner(softmax, bfloat16, {rows, 1536}).launches.at(0).source;
  };
  for (std::int64_t const rows : {64, 100, 1023, 4096, 777'777})
    EXPECT_EQ(source(rows), source(1000)) << rows;
}

TEST(ChainPlan, LeavesOutPassesBeyondASpan) {
  EXPECT_NE(only_chain({softmax, bfloat16, {9000, 5120}}).dead_passes, 0);
}

TEST(ChainPlan, PacksShortRowsAndGivesEachToOneThread) {
  for (std::int64_t const length : {3, 5, 9}) {
    ProgramPlanner const planner(softmax, float16, {3'000'000, length});
    EXPECT_EQ(only_chain(planner).exchanges[0].is_private, 1) << length;
    EXPECT_EQ(planner.launches[0].plan.tile.edges[0].extent, length);
    EXPECT_EQ(planner.launches[0].plan.tile.walks[1].access_bytes, 16);
  }
}

TEST(ChainPlan, ComputesAnExponentialOnce) {
  std::string const source = ProgramPlanner(softmax, float16, {9000, 4096}).launches.at(0).source;
  EXPECT_EQ(source.find("Op::exp"), source.rfind("Op::exp"));
}

TEST(SecondPass, DoesNotRepeatWhatIsTheSameForAWholeColumn) {
  ProgramPlanner const planner("x * (1 / sqrt(mean(x * x, 0)))", float32, {300'000, 1000});
  EXPECT_EQ(planner.launches.back().source.find("Op::sqrt"), std::string::npos);
}

TEST(ChainPlan, ReadsInterleavedSlicesAsOneArray) {
  ProgramPlanner const planner("stack([-x[:, 1::2], x[:, 0::2] * x[:, 1::2]], 2)", float16, {4096, 4096});
  ASSERT_EQ(planner.launches.size(), 1);
  kernels::Tile const& tile = planner.launches[0].plan.tile;
  EXPECT_EQ(tile.operand_count, 2);
  EXPECT_EQ(tile.walks[1].access_bytes, 16);
}

TEST(DivisionByAnInvariant, IsExactWheneverItIsSure) {
  std::mt19937 random(1);
  int sure = 0;
  for (int trial = 0; trial < 2'000'000; ++trial) {
    // Fractions of nearly all ones are the hardest to round.
    auto const draw = [&] {
      return math::Value{{static_cast<unsigned>(random() | (trial % 2 != 0 ? 0x7fff00 : 0))}};
    };
    math::Value const a = draw();
    math::Value const b = draw();
    bool is_sure = true;
    math::Value const quick = kernels::divide_by_invariant<kernels::Form::quick>(a, b, is_sure);
    if (!is_sure) continue;
    ++sure;
    ASSERT_EQ(quick.unit[0],
              std::bit_cast<unsigned>(std::bit_cast<float>(a.unit[0]) / std::bit_cast<float>(b.unit[0])));
  }
  EXPECT_GT(sure, 400'000);
}

/// For each launch, whether it overlaps the one before.
class OverlapList final : public Planner {
 public:
  OverlapList(char const* text, int output_phantom) : Planner(arch::h100()) {
    Expression const expression(text);
    std::vector<Operand> const operands{{"x", ConstView(phantom(1), float32, {2000, 3000})}};
    auto const [shape, dtype] = expression.result(operands);
    exec::evaluate_with(*this, View(phantom(output_phantom), dtype, shape), expression, operands);
  }

  std::string overlaps;

 private:
  std::byte* scratch(std::size_t /*bytes*/) override { return phantom(++phantoms_); }
  void take(Launch const& launch, LoopNest const* nest) override {
    overlaps += running_.add(launch, nest) == Start::at_once ? 'y' : 'n';
  }

  OverlappingLaunches running_;
  int phantoms_ = 1;
};

TEST(OverlappingLaunches, AreThoseThatTouchNothingThatAnotherWrites) {
  EXPECT_EQ(OverlapList("-roll(x, (5, 7), (0, 1))", 0).overlaps, "nyyy");
  EXPECT_EQ(OverlapList("-roll(x, (5, 7), (0, 1))", 1).overlaps, "nyyyn");
  EXPECT_EQ(OverlapList("roll(x, (5, 64), (0, 1))", 0).overlaps, "n");
  EXPECT_EQ(OverlapList("roll(x, 7, 1) - max(x)", 0).overlaps, "nnny");
}

}  // namespace
}  // namespace transom::gpu
