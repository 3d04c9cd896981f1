// The real source of the fused and the reducing kernel, on the emulator.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>

#include "exec/evaluate.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/reduce/plan.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"
#include "gpu/tile/word_nest.hpp"
#include "learn/emulator/backend.hpp"
#include "support/each_architecture.hpp"
#include "support/guarded_buffer.hpp"
#include "support/random_program.hpp"

namespace transom::gpu {
namespace {

using test::between;
using test::dense_program;
using test::ProgramKind;
using test::ProgramProblem;

/// Any legal plan must be right. Small tiles put many of their boundaries into a small array.
class AnyPlan : public emulator::Backend {
 public:
  AnyPlan(std::uint64_t seed, arch::GpuLimits const& gpu) : Backend(seed, gpu), random_(seed) {}

  int tiled = 0;
  int mirrored = 0;
  int partial = 0;
  int ragged = 0;
  int joined = 0;

 private:
  ProgramPlan plan(expr::Map const& step) override {
    WordNest nest = make_program_nest(step.nest);
    if (test::one_in(random_, 5)) nest.vector_bytes = std::max(nest.word(), nest.vector_bytes / 4);
    std::optional<Mirror> const mirror = find_mirror(nest.loops);
    int const warp_size = limits().warp_size;
    BestTile any;
    if (nest.rank() > 0) {
      for_each_map_box(nest, {128, 8192}, [&](Box const& box) {
        double const luck =
            static_cast<double>(random_() % 10000) * (mirror && !is_symmetric(box, *mirror) ? 100 : 1);
        std::optional<kernels::Tile> tile = luck < any.cost ? make_tile(nest, box) : std::nullopt;
        if (!tile) return;
        set_threads(*tile, warp_size * static_cast<int>(between(random_, 1, 4)), warp_size);
        if (fits(*tile, limits()) && unrolls(*tile, kernels::max_thread_words))
          any.consider(box, *tile, luck);
      });
    }
    if (!any.tile || test::one_in(random_, 10)) return varied(plan_generic_map(step.nest, warp_size));
    GridOrder const order{1 << between(random_, 0, 14), 1 << between(random_, 0, 14), mirror};
    ++tiled;
    return varied(ProgramPlan(
        plan_tiles(nest, any.box, *any.tile, make_grid(nest, any.box, *any.tile, order)).value()));
  }

  std::optional<ProgramPlan> plan(expr::Fusion const& step) override {
    ReduceShape const shape{.threads = limits().warp_size << between(random_, 0, 2),
                            .passes = 1 << between(random_, 0, 3),
                            .widest_vector = 1 << between(random_, 0, 6),
                            .tiles_per_group = static_cast<int>(between(random_, 2, 6)),
                            .joined_rows = static_cast<int>(test::one_of(random_, {1, 5, 40}))};
    std::optional<ProgramPlan> const chosen = plan_fusion(step, shape, limits());
    tiled += chosen ? 1 : 0;
    return varied(chosen ? *chosen : Backend::plan(step).value());
  }

  ProgramPlan varied(ProgramPlan chosen) {
    if (test::one_in(random_, 4)) chosen.tile.index_bits = 64;
    mirrored += chosen.tile.mirror != kernels::none ? 1 : 0;
    partial += chosen.partials > 1 ? 1 : 0;
    ragged += chosen.tile.reduction.ragged;
    joined += chosen.joined_rows > 1 ? 1 : 0;
    return chosen;
  }

  test::Random random_;
};

testing::AssertionResult evaluates_correctly(ProgramProblem const& problem, expr::Backend& backend,
                                             test::Random& random) {
  using Flush = test::GuardedBuffer::Flush;
  Flush const flush = test::one_in(random, 2) ? Flush::with_start : Flush::with_end;
  std::deque<test::GuardedBuffer> buffers;
  std::vector<std::byte*> addresses;
  for (std::vector<std::byte> const& bytes : problem.filled_buffers()) {
    addresses.push_back(buffers.emplace_back(bytes.size(), flush).data());
    std::memcpy(addresses.back(), bytes.data(), bytes.size());
  }
  try {
    exec::evaluate_with(backend, problem.out(addresses), Expression(problem.text),
                        problem.operands(addresses));
  } catch (std::exception const& error) {
    return testing::AssertionFailure() << error.what() << " for " << to_string(problem);
  }
  return same_output(problem, buffers[0].bytes(), problem.expected());
}

class EmulatedPrograms : public test::OnEachArchitecture {
 protected:
  void check_random(expr::Backend& backend, ProgramKind kind, int count, int least_bits, int most_bits) {
    for (int round = 0; round < count; ++round) {
      ASSERT_TRUE(evaluates_correctly(
          test::random_program(random, 1 << between(random, least_bits, most_bits), kind), backend, random));
    }
  }
};

TEST_P(EmulatedPrograms, EveryTileEvaluatesCorrectly) {
  AnyPlan backend(random(), gpu);
  check_random(backend, ProgramKind::map, 120, 7, 13);
  EXPECT_GT(backend.tiled, 60);
  EXPECT_GT(backend.mirrored, 0);
}

TEST_P(EmulatedPrograms, EveryTileReducesCorrectly) {
  AnyPlan backend(random(), gpu);
  check_random(backend, ProgramKind::reduction, 100, 4, 13);
  EXPECT_GT(backend.tiled, 60);
  EXPECT_GT(backend.partial, 5);
}

TEST_P(EmulatedPrograms, NarrowElementsAreCorrectAtAnyAlignment) {
  constexpr std::array texts{"A + row",
                             "A - B.mT + C",
                             "sum(A)",
                             "sum(A, axis=1)",
                             "sum(A + C, axis=(0, 1))",
                             "max(A + row, axis=2)",
                             "sum(A + B.mT, axis=(0, 2))"};
  constexpr std::array dtypes{int8, uint8, boolean, int16, uint16, float16};
  AnyPlan backend(random(), gpu);
  for (int round = 0; round < 100; ++round) {
    Dims const shape{between(random, 1, 3), between(random, 2, 40), between(random, 2, 100)};
    DType const dtype = dtypes[random() % dtypes.size()];
    std::vector<test::DenseOperand> const operands{{"A", dtype, shape},
                                                   {"B", uint8, {shape[2], shape[1]}},
                                                   {"C", dtype, shape},
                                                   {"row", dtype, {shape[2]}}};
    ASSERT_TRUE(evaluates_correctly(dense_program(texts[round % texts.size()], operands), backend, random));
  }
  EXPECT_GT(backend.ragged, 10);
  EXPECT_GT(backend.joined, 2);
}

TEST_P(EmulatedPrograms, ThePlannersChoiceIsCorrect) {
  emulator::Backend backend(random(), gpu);
  for (ProgramKind const kind : {ProgramKind::map, ProgramKind::reduction}) {
    check_random(backend, kind, 10, 0, 10);
    check_random(backend, kind, 2, 18, 18);
  }
}

TEST_P(EmulatedPrograms, CommonCasesAreCorrect) {
  emulator::Backend backend(random(), gpu);
  for (ProgramProblem const& problem : {
           dense_program("(A + B.T) * (B.T - A)", {{"A", int8, {383, 385}}, {"B", int8, {385, 383}}}),
           dense_program("A + A.T", {{"A", float32, {384, 384}}}),
           dense_program("(transpose(X, (2, 0, 1)).astype(float32) / 255 - m).astype(float16)",
                         {{"X", uint8, {224, 224, 3}}, {"m", float32, {3, 1, 1}}}),
           dense_program("sum(A, axis=0)", {{"A", float16, {1100, 128}}}),
           dense_program("sum(A, axis=0)", {{"A", int8, {401, 403}}}),
           dense_program("sum(A * B, axis=1)", {{"A", float16, {401, 403}}, {"B", uint8, {403}}}),
           dense_program("sum(X, axis=(0, 1))", {{"X", uint8, {224, 224, 3}}}),
           dense_program("max(A, axis=1)", {{"A", int32, {30001, 5}}}),
           dense_program("sum((A - A.T) ** 2)", {{"A", int32, {400, 400}}}),
       }) {
    EXPECT_TRUE(evaluates_correctly(problem, backend, random));
  }
}

INSTANTIATE_TEST_SUITE_P(, EmulatedPrograms, test::each_architecture());

TEST(EmulatedProgram, NarrowTermsDoNotOverflowTheirNarrowAccumulators) {
  constexpr std::int64_t count = 300'001;
  std::vector<std::uint16_t> const terms(count, 0xFFFF);
  struct LongGroups : emulator::Backend {
    using Backend::Backend;
    using Backend::plan;
    std::optional<ProgramPlan> plan(expr::Fusion const& step) override {
      return plan_fusion(step, {128, 4, 8, 256, 1}, arch::h100());
    }
  } backend(1);
  std::uint64_t sum = 0;
  exec::evaluate_with(backend, view(&sum, {}), Expression("sum(x)"), {{"x", view(terms.data(), {count})}});
  EXPECT_EQ(sum, 0xFFFF * count);
}

}  // namespace
}  // namespace transom::gpu
