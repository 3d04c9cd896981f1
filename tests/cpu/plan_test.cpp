#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

#include "cpu/tile/footprint.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/places.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/write_plan.hpp"
#include "support/random_copy.hpp"

namespace transom::cpu {
namespace {

using test::permutation;

constexpr Machine eight_cores = {.threads = 8, .cache_bytes = 32 << 20};
constexpr std::int64_t avx2 = 32;

/// The planner never follows a pointer, so any will do.
LoopNest nest_of(test::CopyProblem const& problem) {
  static std::vector<std::byte> memory(1 << 20);
  return make_copy_nest(problem.out_view(memory.data()), problem.in_view(memory.data()));
}

Tiling tiling_of(LoopNest const& nest) {
  return plan_tiling(nest, tune(nest.size() * nest.output().element_size, eight_cores));
}

GatherPlan gather_of(test::CopyProblem const& problem, std::int64_t vector_bytes = avx2) {
  LoopNest const nest = nest_of(problem);
  Dims const box = tiling_of(nest).box;
  return plan_gather(box, nest.input(), plan_stage(box, nest.output()).strides, vector_bytes);
}

/// The offset of every element of a box, the first axis moving fastest.
std::vector<std::int64_t> offsets_in(Dims const& box, Dims const& strides, std::int64_t origin = 0) {
  TileAxes axes;
  for (std::size_t axis = 0; axis < box.size(); ++axis) axes.push_back({box[axis], {strides[axis], 0}});
  return list_side(axes, &Offsets::from, origin);
}

TEST(Tuning, KeepsSmallOutputsOnOneThreadAndInCache) {
  Tuning const tuning = tune(thread_bytes, eight_cores);
  EXPECT_EQ(tuning.threads, 1);
  EXPECT_FALSE(tuning.streaming);
  EXPECT_FALSE(tune(small_bytes, {.threads = 1, .cache_bytes = 0}).streaming);
}

TEST(Tuning, AddsThreadsAndThenStreamsAsOutputsGrow) {
  EXPECT_EQ(tune(1 << 20, eight_cores).threads, 2);
  EXPECT_EQ(tune({64 << 10, 496 << 10}, eight_cores).threads, 4);
  EXPECT_FALSE(tune(2 << 20, eight_cores).streaming);
  EXPECT_EQ(tune(1 << 30, eight_cores).threads, 8);
  EXPECT_TRUE(tune(1 << 30, eight_cores).streaming);
}

TEST(Tiling, GivesEveryElementToExactlyOneTile) {
  test::Random random(1);
  for (int round = 0; round < 300; ++round) {
    LoopNest const nest = nest_of(test::random_copy(random, 20000));
    Tuning tuning = tune(0, eight_cores);
    tuning.tile_bytes = test::between(random, 16, 2000);
    tuning.panel_rows = test::between(random, 1, 100);
    Tiling const tiling = plan_tiling(nest, tuning);
    std::vector<std::int64_t> written;
    for (std::int64_t position = 0; position < tiling.positions; ++position) {
      std::optional<Tile> const tile = tile_at(tiling, position);
      if (!tile) continue;
      Dims fresh = tiling.box;
      for (std::size_t axis = 0; axis < nest.rank(); ++axis) fresh[axis] -= tile->repeated[axis];
      Dims const& strides = nest.output().strides;
      for (std::int64_t const offset :
           offsets_in(fresh, strides, offset_of(tile->origin, strides) + offset_of(tile->repeated, strides)))
        written.push_back(offset);
    }
    std::ranges::sort(written);
    ASSERT_EQ(written, offsets_in(nest.extents, nest.output().strides)) << "in round " << round;
  }
}

TEST(Tiling, FindsLongRunsOnBothSidesOfAnyPermutation) {
  test::Random random(2);
  for (int round = 0; round < 500; ++round) {
    test::CopyProblem problem = test::random_copy(random, std::int64_t{1} << 28);
    Dims axes = problem.shape;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis] = static_cast<std::int64_t>(axis);
    std::shuffle(axes.begin(), axes.end(), random);
    problem = permutation(problem.element_size, problem.shape, axes);
    LoopNest const nest = nest_of(problem);
    if (nest.output().element_size > 4096 || problem.out.bytes < 4096) continue;

    Dims const box = tiling_of(nest).box;
    EXPECT_LE(volume(box) * nest.output().element_size, tune(0, eight_cores).tile_bytes)
        << to_string(problem);
    for (auto const& operand : nest.operands) {
      std::int64_t run = operand.element_size;
      for (std::int64_t const axis : axes_by_stride(operand))
        run *= operand.strides[axis] == run ? box[axis] : 1;
      EXPECT_GE(run, line_bytes) << to_string(problem);
    }
  }
}

TEST(Tiling, ServesEveryInputOfALargerNest) {
  std::vector<float> const unread(1);
  ConstView const cube = view(unread.data(), {500, 500, 500});
  std::vector<ConstView> const inputs = {cube.transposed({2, 0, 1}), cube.transposed({1, 2, 0})};
  std::vector<float> unwritten(1);
  Dims const box = tiling_of(make_loop_nest(view(unwritten.data(), cube.shape()), inputs)).box;
  ASSERT_EQ(box.size(), 3U);
  EXPECT_GE(std::ranges::min(box) * 4, line_bytes) << to_string(box);
}

TEST(Tiling, ContinuesEachRowOnePanelLater) {
  Tiling const tiling = tiling_of(nest_of(permutation(4, {9001, 9003}, {1, 0})));
  ASSERT_GT(tiling.panel_tiles, 1);
  EXPECT_EQ(tile_at(tiling, 1)->origin, Dims({0, tiling.box[1]}));
  EXPECT_EQ(tile_at(tiling, 1 + tiling.panel_tiles)->origin, tiling.box);
  EXPECT_EQ(tile_at(tiling, 1 + tiling.panel_tiles)->place_in_panel, 1);
}

TEST(Tiling, NeedsLittleScratchForAnyArray) {
  test::CopyProblem padded = permutation(4, {1000, 1000, 40, 70}, {1, 0, 3, 2});
  padded.out.strides = {1000 * 70 * 512, 70 * 512, 512, 4};
  test::CopyProblem wide_and_padded = permutation(300, {30, 9000, 9000}, {2, 1, 0});
  wide_and_padded.out.strides = {9000 * 30 * 320, 30 * 320, 320};
  for (auto const& problem : {permutation(1, {3'000'001, 3'000'003}, {1, 0}), padded, wide_and_padded}) {
    LoopNest const nest = nest_of(problem);
    Tiling const tiling = tiling_of(nest);
    Stage const stage = plan_stage(tiling.box, nest.output());
    EXPECT_LE(stage.bytes, 200 << 10);
    EXPECT_LE(plan_write(nest.output(), tiling, stage, true).tails, tune(0, eight_cores).panel_rows);
  }
}

TEST(Stage, PadsRowsToAnOddNumberOfLines) {
  EXPECT_EQ(plan_stage({128, 64}, {nullptr, 4, {4, 32768}}).strides, Dims({4, 576}));
  EXPECT_EQ(plan_stage({3, 1000}, {nullptr, 1, {1, 3}}).strides, Dims({1, 3}));
}

TEST(OffsetTable, PullTheLastPieceBack) {
  TileAxes const axes = {{.extent = 10, .stride = {1, 0}, .piece = 4}, {.extent = 2, .stride = {-100, 0}}};
  EXPECT_EQ(list_side(axes, &Offsets::from), (std::vector<std::int64_t>{0, 4, 6, -100, -96, -94}));
}

TEST(GatherPlan, TransposesLongAxesInBlocks) {
  for (std::int64_t const size : {1, 2, 4, 8}) {
    EXPECT_TRUE(std::holds_alternative<BlockGather>(gather_of(permutation(size, {5001, 7003}, {1, 0}))));
  }
}

TEST(GatherPlan, StringsShortAxesTogetherIntoBlocks) {
  GatherPlan const plan = gather_of(permutation(1, {3, 5, 7, 7, 5, 3}, {5, 4, 3, 2, 1, 0}));
  EXPECT_EQ(std::get<BlockGather>(plan).rows.size(), 105U);
  EXPECT_EQ(std::get<BlockGather>(plan).columns.size(), 105U);
}

TEST(GatherPlan, InterleavesThreePlanesWithThreeLoadsAVector) {
  auto const plan = std::get<ShuffleGather>(gather_of(permutation(1, {3, 1'000'000}, {1, 0})));
  ASSERT_EQ(plan.pattern.size(), 3U);
  for (auto const& vector : plan.pattern) EXPECT_EQ(vector.picks.size(), 3U);
  EXPECT_EQ(plan.twin->from, 16);
  EXPECT_EQ(plan.twin->to, 48);
}

TEST(GatherPlan, MovesElementsThatAreWideOrHaveNoVectors) {
  EXPECT_EQ(std::get<ElementGather>(gather_of(permutation(4, {300, 500, 12}, {1, 0, 2}))).element_size, 48);
  EXPECT_EQ(std::get<ElementGather>(gather_of(permutation(4, {300, 500}, {1, 0}), 1)).element_size, 4);
}

TEST(Footprint, HoldsEveryElementOfTheTileAndNothingBeyondThem) {
  test::Random random(3);
  for (int round = 0; round < 200; ++round) {
    LoopNest const nest = nest_of(test::random_copy(random, 4000));
    GatherPlan const gather = plan_gather(nest.extents, nest.input(), nest.output().strides, avx2);
    Footprint const footprint = plan_footprint(nest.extents, nest.input(), gather);
    std::set<std::int64_t> const starts(footprint.starts.begin(), footprint.starts.end());
    ByteRange const range = byte_range(nest.extents, nest.input());
    ASSERT_EQ(*starts.begin(), range.begin);
    ASSERT_EQ(*starts.rbegin() + footprint.bytes, range.end);
    ASSERT_LE(footprint.lead, footprint.starts.size());
    for (std::int64_t const offset : offsets_in(nest.extents, nest.input().strides)) {
      ASSERT_LT(offset, *std::prev(starts.upper_bound(offset)) + footprint.bytes) << "in round " << round;
    }
  }
}

TEST(WritePlan, DoesNotStreamBetweenCloseGaps) {
  test::CopyProblem problem = permutation(4, {4000, 4000}, {1, 0});
  for (bool const gaps : {false, true}) {
    if (gaps) problem.out.strides = {32000, 8};
    LoopNest const nest = nest_of(problem);
    Tiling const tiling = tiling_of(nest);
    EXPECT_EQ(plan_write(nest.output(), tiling, plan_stage(tiling.box, nest.output()), true).streaming,
              !gaps);
  }
}

}  // namespace
}  // namespace transom::cpu
