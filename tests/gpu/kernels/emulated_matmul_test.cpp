// The kernels of a matmul on the emulator, and the order in which limbs are multiplied.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>

#include "exec/evaluate.hpp"
#include "learn/emulator/backend.hpp"
#include "support/each_architecture.hpp"
#include "support/guarded_buffer.hpp"
#include "support/random_matmul.hpp"

namespace transom::gpu {
namespace {

using test::between;

/// Any legal plan of one method must be right.
class AnyMatmulPlan : public emulator::Backend {
 public:
  AnyMatmulPlan(MatmulMethod method, std::uint64_t seed) : Backend(seed), method_(method), random_(seed) {}

  int with_split_k = 0;
  int in_panels = 0;
  int with_residues = 0;

 private:
  using Backend::plan;

  MatmulPlan plan(expr::Matmul const& matmul) override {
    MatmulPlan chosen = plan_matmul(matmul, method_, arch::h100(), 1 << 30).value();
    if (method_ == MatmulMethod::direct) return chosen;
    std::vector const tiles = matmul_tiles(matmul);
    chosen.tile = tiles[random_() % tiles.size()];
    if (method_ == MatmulMethod::wgmma) chosen.cluster = static_cast<int>(between(random_, 1, 2));
    std::int64_t const step = uses_planes(method_) ? kernels::plane_side : chosen.tile.depth;
    if (uses_planes(method_) && test::one_in(random_, 3))
      chosen.panel.k = between(random_, matmul.k / 2 + 1, matmul.k);
    chosen.k_per_split = math::round_up(chosen.panel.k, step);
    if (test::one_in(random_, 4)) {
      chosen.panel.m = between(random_, matmul.m / 2 + 1, matmul.m);
      chosen.panel.n = between(random_, matmul.n / 2 + 1, matmul.n);
      halve_batch(chosen.panel);
    } else if (chosen.panel.batch == matmul.batch && test::one_in(random_, 2)) {
      chosen.k_per_split = step;
    }
    chosen.k_splits = math::divide_up(chosen.panel.k, chosen.k_per_split);
    with_split_k += chosen.k_splits > 1 ? 1 : 0;
    in_panels += panel_count(matmul, chosen.panel) > 1 ? 1 : 0;
    chosen.residues.reset();
    if (uses_planes(method_) && size_of(matmul.out.type) == 8 && chosen.k_splits == 1) {
      ResiduePlan& residues =
          chosen.residues.emplace(plan_residues(matmul, chosen, arch::h100(), 1 << 30).value());
      residues.most_pairs = std::array{1, 1, 4, 20}[random_() % 4];
      for (std::int64_t* const extent : {&residues.panel.m, &residues.panel.n, &residues.panel.k})
        *extent = test::one_in(random_, 3) ? *extent / 2 + 1 : *extent;
      ++with_residues;
    }
    return chosen;
  }

  MatmulMethod method_;
  test::Random random_;
};

testing::AssertionResult multiplies_correctly(test::MatmulProblem const& problem, expr::Backend& backend,
                                              test::Random& random) {
  using Flush = test::GuardedBuffer::Flush;
  Flush const flush = test::one_in(random, 2) ? Flush::with_start : Flush::with_end;
  std::deque<test::GuardedBuffer> buffers;
  for (auto const& array : problem.arrays) {
    std::memcpy(buffers.emplace_back(array.bytes.size(), flush).data(), array.bytes.data(),
                array.bytes.size());
  }
  auto const array = [&](int which) { return problem.view(which, buffers[which].data()); };
  exec::evaluate_with(backend, array(0), Expression("a @ b"), {{"a", array(1)}, {"b", array(2)}},
                      {.dtype = array(0).dtype()});
  return problem.has_result(buffers[0].bytes());
}

class EmulatedMatmul : public testing::Test {
 protected:
  test::Random random{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};

  /// Each side is often a multiple of a vector, and now and then longer than a tile.
  std::int64_t side(std::int64_t usual, std::int64_t longest) {
    std::int64_t const length = between(random, 1, test::one_in(random, 5) ? longest : usual);
    return test::one_in(random, 3) ? math::round_up<std::int64_t>(length, 16) : length;
  }

  DType integer() {
    return std::array{int8, uint8, int16, int32, int32, uint32, int64, uint64}[random() % 8];
  }
  DType number() {
    return test::one_in(random, 2)
               ? integer()
               : std::array{float16, bfloat16, float32, float64, complex128}[random() % 5];
  }
};

TEST_F(EmulatedMatmul, TheDirectKernelIsCorrect) {
  AnyMatmulPlan backend(MatmulMethod::direct, random());
  for (int round = 0; round < 40; ++round) {
    test::MatmulShape const shape{test::random_batch(random, 5), between(random, 1, 4), between(random, 1, 4),
                                  between(random, 1, 4)};
    ASSERT_TRUE(multiplies_correctly(test::random_matmul(random, shape, number()), backend, random));
  }
}

TEST_F(EmulatedMatmul, EveryTileIsCorrect) {
  AnyMatmulPlan backend(MatmulMethod::tiled, random());
  for (int round = 0; round < 32; ++round) {
    test::MatmulShape shape{test::random_batch(random, 1), side(20, 270), side(8, 20), side(40, 40)};
    if (round % 2 == 0) std::swap(shape.m, shape.n);
    ASSERT_TRUE(multiplies_correctly(test::random_matmul(random, shape, number()), backend, random));
  }
  EXPECT_GT(backend.with_split_k, 0);
  EXPECT_GT(backend.in_panels, 0);
}

TEST_F(EmulatedMatmul, PlanesOfLimbsAreCorrect) {
  for (MatmulMethod const method : {MatmulMethod::mma, MatmulMethod::wgmma}) {
    AnyMatmulPlan backend(method, random());
    for (int round = 0; round < 24; ++round) {
      test::MatmulShape shape{test::random_batch(random, 2), side(10, 400), side(3, 3),
                              between(random, 1, 19) * 16 - round % 3};
      if (round % 2 == 0) std::swap(shape.m, shape.n);
      ASSERT_TRUE(multiplies_correctly(test::random_matmul(random, shape, integer()), backend, random));
    }
    EXPECT_GT(backend.with_split_k + backend.in_panels, 2);
  }
}

TEST_F(EmulatedMatmul, ResiduesAreCorrectAndGiveWayToLimbs) {
  for (MatmulMethod const method : {MatmulMethod::mma, MatmulMethod::wgmma}) {
    AnyMatmulPlan backend(method, random());
    for (int round = 0; round < 16; ++round) {
      test::MatmulShape shape{test::random_batch(random, 1), side(40, 150), side(3, 3), side(40, 150)};
      if (round % 2 == 0) std::swap(shape.m, shape.n);
      ASSERT_TRUE(multiplies_correctly(test::random_matmul(random, shape, round % 3 == 0 ? uint64 : int64),
                                       backend, random));
    }
    EXPECT_GT(backend.with_residues, 4);
  }
}

using EmulatedMatmuls = test::OnEachArchitecture;

TEST_P(EmulatedMatmuls, ThePlannersChoiceIsCorrect) {
  emulator::Backend backend(random(), gpu);
  for (DType const dtype : {int8, int32, uint64, float16, complex128}) {
    for (int round = 0; round < 2; ++round) {
      test::MatmulShape const shape{test::random_batch(random, 1), between(random, 1, 100),
                                    between(random, 1, 40), between(random, 1, 40)};
      ASSERT_TRUE(multiplies_correctly(test::random_matmul(random, shape, dtype), backend, random));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EmulatedMatmuls, test::each_architecture());

/// The sum of `terms` equal products, by accumulators of 32 bits. It is too long for the emulator.
std::uint64_t by_limbs(std::uint64_t a, std::uint64_t b, kernels::Limbs limbs, int result_bytes,
                       std::uint32_t terms) {
  auto const limb = [&](std::uint64_t value, int which) {
    auto const bits = static_cast<int>(value >> 8 * which & 0xFF);
    return limbs.is_signed(which) && bits >= 128 ? bits - 256 : bits;
  };
  constexpr std::uint32_t block = kernels::plane_side;
  std::uint32_t sum = 0;
  std::uint64_t result = 0;
  kernels::for_each_limb_product(
      limbs.count, limbs.count, result_bytes, 0, math::divide_up(terms, block),
      [&](int i, int j, unsigned first, unsigned blocks) {
        sum += static_cast<std::uint32_t>(limb(a, i) * limb(b, j)) *
               std::min(blocks * block, terms - first * block);
      },
      [&] { sum <<= 8; },
      [&](int diagonal) {
        result += static_cast<std::uint64_t>(static_cast<std::int32_t>(std::exchange(sum, 0)))
                  << 8 * diagonal;
      });
  return result;
}

TEST(LimbOrder, NoAccumulatorOverflowsWhereThatWouldMatter) {
  for (int const bytes : {1, 2, 4, 8}) {
    for (int count = 1; count <= bytes; ++count) {
      int const unused = 64 - 8 * count;
      for (bool const has_sign : {false, true}) {
        auto const extended = [&](std::uint64_t top) -> std::uint64_t {
          return has_sign ? static_cast<std::int64_t>(top) >> unused : top >> unused;
        };
        std::array const values{extended(~0ULL), extended(1ULL << 63), extended(~0ULL >> 1),
                                extended(0x80FFFFFFFFFFFFFF)};
        for (std::uint32_t const terms : {1, 16'513, 32'768, 33'026, 66'052, 131'073, 1'000'000}) {
          for (std::size_t pair = 0; pair < 16; ++pair) {
            std::uint64_t const a = values[pair / 4];
            std::uint64_t const b = values[pair % 4];
            ASSERT_EQ((by_limbs(a, b, {count, has_sign}, bytes, terms) - a * b * terms) << (64 - 8 * bytes),
                      0U)
                << a << " * " << b << " * " << terms << " in " << bytes << " bytes";
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace transom::gpu
