// The planner's promises for expressions and reductions.
#include <gtest/gtest.h>

#include <set>

#include "gpu/tile/staging.hpp"
#include "support/program_planner.hpp"

namespace transom::gpu {
namespace {

using kernels::Access;
using kernels::Feed;
using kernels::Tile;
using test::dense_program;
using test::ProgramPlanner;

ProgramPlanner::Launch only_launch(std::string const& text, std::vector<test::DenseOperand> const& operands) {
  ProgramPlanner const planner(dense_program(text, operands));
  EXPECT_EQ(planner.launches.size(), 1U);
  return planner.launches.at(0);
}

TEST(ProgramPlan, EveryProblemGetsLaunchesThatFitTheGpu) {
  test::Random random(1);
  for (int round = 0; round < 300; ++round) {
    test::ProgramProblem const problem =
        test::random_program(random, std::int64_t{1} << test::between(random, 10, 36),
                             round % 2 == 0 ? test::ProgramKind::map : test::ProgramKind::reduction);
    SCOPED_TRACE(to_string(problem));
    ProgramPlanner const planner(problem);
    for (auto const& [plan, tile, source] : planner.launches) {
      ASSERT_TRUE(plan.blocks > 0 && plan.blocks < 1U << 31);
      ASSERT_LE(tile.shared_bytes, arch::h100().shared_bytes_per_block);
    }
  }
}

TEST(ProgramPlan, OnlyAnInputInAnotherLayoutIsStaged) {
  for (DType const dtype : {int8, float16, float32, int64}) {
    for (std::int64_t const odd : {0, 1}) {
      Tile const tile = only_launch("A * B.T", {{"A", dtype, {4096 - odd, 6144 + odd}},
                                                {"B", dtype, {6144 + odd, 4096 - odd}}})
                            .staged;
      EXPECT_EQ(tile.walks[1].feed, Feed::consecutive);
      EXPECT_EQ(tile.walks[2].feed, Feed::staged);
      for (int operand = 0; operand < 3; ++operand) EXPECT_EQ(tile.walks[operand].access_bytes, 16);
      if (odd == 0) {
        EXPECT_LE(bank_cycles(tile, 2, 32).gathering, 1.01 * std::max<int>(4, vector_words(tile)))
            << to_string(dtype);
      }
    }
  }
}

TEST(ProgramPlan, BroadcastInputsNeedNoSharedMemory) {
  Tile const tile =
      only_launch("A * column + row",
                  {{"A", float32, {3000, 4096}}, {"column", float32, {3000, 1}}, {"row", float32, {4096}}})
          .staged;
  EXPECT_EQ(tile.shared_bytes, 0);
  EXPECT_EQ(tile.walks[2].feed, Feed::repeated);
  EXPECT_EQ(tile.walks[3].access_bytes, 16);
}

TEST(ProgramPlan, ThreeLayoutsAllMoveInChunks) {
  Dims const cube{320, 320, 320};
  Tile const tile =
      only_launch("A + B.mT * C.T", {{"A", float32, cube}, {"B", float32, cube}, {"C", float32, cube}})
          .staged;
  for (int operand = 0; operand < 4; ++operand) EXPECT_EQ(tile.walks[operand].access, Access::aligned);
}

TEST(ProgramPlan, TilesOfOneArrayArePairedWithTheirMirrorImages) {
  Dims const square{5000, 5000};
  EXPECT_EQ(only_launch("A + A.T", {{"A", float32, square}}).staged.mirror, 0);
  EXPECT_EQ(only_launch("T - transpose(T, (0, 3, 2, 1))", {{"T", float64, {9, 300, 7, 300}}}).staged.mirror,
            0);
  EXPECT_EQ(only_launch("A + B.T", {{"A", float32, square}, {"B", float32, square}}).staged.mirror,
            kernels::none);
}

TEST(ProgramPlan, NewShapesSoonStopCompiling) {
  for (char const* const text : {"A + B.T", "sum(A, axis=0)", "sum(A, axis=1)"}) {
    test::Random random(1);
    std::set<std::string> kernels;
    for (int round = 0; round < 300; ++round) {
      std::int64_t const rows = test::between(random, 65, 20000);
      std::int64_t const columns = test::between(random, 65, 20000);
      ProgramPlanner const planner(
          dense_program(text, {{"A", float32, {rows, columns}}, {"B", float32, {columns, rows}}}));
      for (auto const& launch : planner.launches) kernels.insert(launch.source);
    }
    EXPECT_LE(kernels.size(), 32U) << text;
  }
}

TEST(ProgramPlan, SmallProblemsShareOneKernel) {
  EXPECT_EQ(only_launch("A + B", {{"A", int16, {5}}, {"B", int16, {}}}).source,
            only_launch("A + B.T", {{"A", int16, {3, 5, 7, 9}}, {"B", int16, {9, 7, 5, 3}}}).source);
}

TEST(ProgramPlan, ASumNeedsLittleScratchAndFewLaunches) {
  for (char const* const text : {"sum(A)", "sum(A, axis=0)", "sum(A, axis=1)", "sum((A - A.T) ** 2)"}) {
    ProgramPlanner const planner(dense_program(text, {{"A", float32, {12000, 12000}}}));
    EXPECT_LE(planner.launches.size(), 3U) << text;
    EXPECT_LE(planner.scratch_bytes, sizeof(float) * 12000 * 12000 / 100) << text;
    EXPECT_EQ(planner.launches[0].staged.walks[1].access_bytes, 16) << text;
  }
}

TEST(ProgramPlan, OnlySumsOfFloatsAreCutIntoShortGroups) {
  for (DType const dtype : {uint8, float16}) {
    Dims const shape{64, 2048, 2048};
    ProgramPlanner const planner(
        dense_program("sum(A + B.mT, axis=0)", {{"A", dtype, shape}, {"B", dtype, shape}}));
    EXPECT_EQ(planner.launches[0].plan.arguments.groups.tiles_per_group > 16, dtype == uint8);
  }
  ProgramPlanner const planner(dense_program("sum(A)", {{"A", float32, {100000, 100000}}}));
  EXPECT_LE(planner.launches[0].plan.arguments.groups.tiles_per_group, 16U);
}

TEST(ProgramPlan, NarrowElementsAreSummedInVectorsAtAnyAlignment) {
  for (auto const& [text, shape] : {std::pair("sum(A, axis=0)", Dims{4001, 4003}),
                                    {"sum(A, axis=1)", Dims{4001, 4003}},
                                    {"sum(A, axis=(0, 1))", Dims{1080, 1920, 3}}}) {
    Tile const tile = ProgramPlanner(dense_program(text, {{"A", uint8, shape}})).launches.at(0).staged;
    EXPECT_EQ(tile.walks[1].access_bytes, 16) << text;
    EXPECT_EQ(tile.reduction.accumulator_bytes[0], 4) << text;
  }
}

TEST(ProgramPlan, AShortRowIsSummedByOneThread) {
  EXPECT_EQ(only_launch("sum(A, axis=1)", {{"A", float32, {1000000, 3}}}).staged.walks[0].lanes.along, 1);
}

TEST(ProgramPlan, ALongProgramIsNotRepeatedForManyWords) {
  Tile const tile = only_launch("(A ** B.T) ** A % B.T // A ** 0.3",
                                {{"A", float64, {4096, 4096}}, {"B", float64, {4096, 4096}}})
                        .staged;
  EXPECT_EQ(thread_words(tile), 1U);
}

// The emulator interprets a program, so only this and a GPU see its source.
TEST(ProgramSource, HasALineForEachInstruction) {
  std::string const source =
      only_launch("max(where(A < k, A, -1.5), axis=0)", {{"A", float16, {9, 9}}}).source;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, R"(
      Value const v0 = from_memory<Type::float16>(inputs[0]);
      Value const v1 = from_memory<Type::float16>(scalars[0]);
      Value const v2 = apply<Op::less, Type::float16>(v0, v1);
      Value const v3 = Value{{0xbe00, 0x0, 0x0, 0x0}};
      Value const v4 = apply<Op::where, Type::float16>(v2, v0, v3);
      Value const v5 = convert<Type::float16, Type::float32>(v4);
      results[0] = v5;
)",
                      source);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "(which == 0) return Value{{0xff800000, 0x0, 0x0, 0x0}};",
                      source);
}

}  // namespace
}  // namespace transom::gpu
