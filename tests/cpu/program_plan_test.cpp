// What makes programs and reductions fast, and would go unnoticed by the tests of their results.
#include <gtest/gtest.h>

#include <array>
#include <set>
#include <utility>
#include <vector>

#include "core/overlap.hpp"
#include "cpu/map/program.hpp"
#include "cpu/map/read_plan.hpp"
#include "cpu/reduce/layout.hpp"
#include "support.hpp"

namespace transom::test {
namespace {

constexpr cpu::Machine many_cores = {.threads = 16, .cache_bytes = 32 << 20};

/// The planner never follows a pointer, so any will do.
View floats(Dims const& shape) {
  static float nothing = 0;
  return view(&nothing, shape);
}

cpu::ReduceLayout reduce_layout(LoopNest const& nest, cpu::ReduceSizes const& sizes) {
  std::int64_t const bytes = cpu::equivalent_copy_bytes(nest);
  cpu::Tuning tuning = cpu::for_program(cpu::tune(bytes, many_cores));
  tuning.tasks = cpu::reduction_tasks(bytes);
  return cpu::plan_reduce_layout(nest, sizes, tuning);
}

cpu::ReduceLayout sum_plan(Dims const& shape, Dims const& out_shape) {
  ConstView const in = floats(shape);
  return reduce_layout(
      make_reduction_nest(floats(out_shape), shape, {&in, 1}),
      {.accumulator = 4, .widest = 4, .longest_strip = 2048, .shortest_segment = 8, .stack = 4});
}

TEST(MirroredWalk, TakesEachTileOnceAndItsImageNext) {
  ConstView const a = floats({3000, 3000});
  LoopNest const nest = make_loop_nest(floats(a.shape()), std::array{a, a.transposed()});
  cpu::Tiling const tiling =
      cpu::plan_tiling(cpu::with_leading_inputs(nest), cpu::tune(36'000'000, many_cores), find_mirror(nest));
  std::multiset<std::pair<std::int64_t, std::int64_t>> seen;
  cpu::for_each_tile(tiling, {0, tiling.positions}, [&](cpu::Tile const& tile, auto const& upcoming) {
    seen.emplace(tile.origin[0], tile.origin[1]);
    if (tile.origin[0] <= tile.origin[1]) return;
    ASSERT_TRUE(upcoming);
    EXPECT_TRUE(upcoming->origin == Dims({tile.origin[1], tile.origin[0]}));
  });
  std::int64_t const side = cpu::divide_up(3000, tiling.box[0]);
  EXPECT_EQ(std::ssize(seen), side * side);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size());
}

TEST(ReadPlan, GathersOnlyWhatIsInAnotherLayout) {
  Dims const shape = {2000, 2000};
  LoopNest const nest = make_loop_nest(
      floats(shape),
      std::array<ConstView, 4>{floats(shape), floats(shape).transposed(), floats({2000}), floats({2000, 1})});
  Dims const box = {256, 64};
  cpu::ReadPlan const plan = cpu::plan_read(nest, box, cpu::plan_rows(box, 1, 512), true, 32);
  EXPECT_EQ(plan.inputs[0].access, cpu::Access::in_place);
  EXPECT_EQ(plan.inputs[1].access, cpu::Access::gathered);
  EXPECT_EQ(plan.inputs[2].access, cpu::Access::in_place);
  EXPECT_EQ(plan.inputs[3].access, cpu::Access::repeated);
}

TEST(ReduceLayout, HasLongRowsAndManyTasksWhateverTheShape) {
  for (std::int64_t const side : {2, 3, 16, 100, 8192}) {
    std::int64_t const other = (std::int64_t{1} << 26) / side;
    for (Dims const& shape : {Dims{other, side}, Dims{side, other}}) {
      for (Dims const& out_shape : {Dims{1, 1}, Dims{1, shape[1]}, Dims{shape[0], 1}}) {
        cpu::ReduceLayout const plan = sum_plan(shape, out_shape);
        EXPECT_GE(plan.rows.length, 256) << to_string(shape) << to_string(out_shape);
        EXPECT_GE(plan.boxes * plan.parts, 16) << to_string(shape) << to_string(out_shape);
      }
    }
  }
}

TEST(ReduceLayout, WideAccumulatorsDoNotShrinkTheTilesOfNarrowInputs) {
  static std::int8_t const nothing = 0;
  ConstView const a = view(&nothing, {9000, 9000});
  LoopNest const nest = make_reduction_nest(floats({1, 1}), a.shape(), std::array{a, a.transposed()});
  auto const box = [&](std::int64_t size) {
    cpu::ReduceSizes const sizes = {
        .accumulator = size, .widest = size, .longest_strip = 2048, .shortest_segment = 8, .stack = 1};
    return reduce_layout(nest, sizes).tiling.box;
  };
  EXPECT_TRUE(box(8) == box(1)) << to_string(box(8)) << to_string(box(1));
}

TEST(LoopProgram, ReusesRegisters) {
  Problem problem;
  int const input = problem.input(Type::float64, {});
  int const factor = problem.scalar(Type::float64, 2);
  int value = input;
  for (int step = 0; step < 50; ++step)
    value = problem.apply(Op::add, {problem.apply(Op::multiply, {value, factor}), input});
  cpu::LoopProgram const program = cpu::compile(problem.program.instructions);
  EXPECT_EQ(program.steps.size(), 100U);
  EXPECT_EQ(program.registers, 3);
}

}  // namespace
}  // namespace transom::test
