#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "cpu/reduce/search.hpp"
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "reference/backend.hpp"
#include "support.hpp"
#include "transom/threads.hpp"

namespace transom::test {
namespace {

/// The least of two zeros is either, and which complex NaN wins depends on the order too.
bool equal_as_numbers(Type type, expr::Value a, expr::Value b) {
  if (!is_inexact(type)) return reference::identical(type, a, b);
  auto const x = reference::to_number(type, a);
  auto const y = reference::to_number(type, b);
  return x == y || (x != x && y != y);  // NOLINT(misc-redundant-expression)
}

testing::AssertionResult reduces_correctly(Problem const& problem, Reduce reduction,
                                           std::optional<cpu::Tuning> const& tuning) {
  auto const step = [&](LoopNest const& nest) {
    return expr::Reduction{problem.program, problem.scalars, nest, reduction, problem.out_type};
  };
  bool const rounds = reduction == Reduce::sum && is_inexact(problem.program.type());
  return agree(
      problem, rounds ? Data::small_whole : Data::any_bits,
      [&](LoopNest const& nest) { reference::Backend().reduce(step(nest)); },
      [&](LoopNest const& nest) { reduce_on_cpu(step(nest), tuning); }, equal_as_numbers);
}

Type sum_type(Type type) {
  if (!is_inexact(type)) return is_signed(type) ? Type::int64 : Type::uint64;
  return is_half(type) ? Type::float32 : type;
}

Problem plain_reduction(Reduce reduction, Type type, Dims const& shape, Dims const& out_shape) {
  Problem problem;
  problem.shape = shape;
  problem.out_shape = out_shape;
  problem.cast(problem.input(type, Problem::dense(type, shape)),
               traits_of(reduction).widening == math::Widen::none ? type : sum_type(type));
  problem.out_type = is_half(type) ? type : problem.program.type();
  problem.out = Problem::dense(problem.out_type, out_shape);
  return problem;
}

/// Sums a dense array that begins at `data`.
std::vector<float> sum_floats(void const* data, Dims const& shape, Dims const& out_shape,
                              std::size_t* scratch = nullptr) {
  Problem const problem = plain_reduction(Reduce::sum, Type::float32, shape, out_shape);
  std::vector<float> sums(problem.out.bytes / sizeof(float));
  ConstView const in(data, dtype_of<float>(), shape);
  LoopNest const nest = make_reduction_nest(view(sums.data(), out_shape), shape, {&in, 1});
  std::size_t const bytes = reduce_on_cpu({problem.program, {}, nest, Reduce::sum, Type::float32});
  if (scratch != nullptr) *scratch = bytes;
  return sums;
}

/// One of each way to reduce a row, and some that have to be transposed. Each has 786,432 elements.
std::vector<std::pair<Dims, Dims>> long_sums() {
  return {{{786432}, {1}},           {{3072, 256}, {1, 256}}, {{768, 1024}, {1, 1024}},
          {{262144, 3}, {1, 3}},     {{3, 262144}, {3, 1}},   {{96, 256, 32}, {1, 256, 1}},
          {{98304, 4, 2}, {1, 4, 1}}};
}

TEST_P(CpuKernels, ReduceEveryTypeAlongEachAxis) {
  for (int type = 0; type < computed_type_count; ++type) {
    for (Reduce const reduction : {Reduce::sum, Reduce::min, Reduce::max}) {
      for (Dims const& out_shape : {Dims{1, 1}, Dims{1, 131}, Dims{9, 1}}) {
        EXPECT_TRUE(reduces_correctly(
            plain_reduction(reduction, static_cast<Type>(type), {9, 131}, out_shape), reduction, {}));
      }
    }
  }
}

/// Many more random factors would wrap to 0.
TEST_P(CpuKernels, MultiplyShortRowsAndColumnsOfIntegers) {
  for (int number = 0; number < computed_type_count; ++number) {
    if (is_inexact(Type{number})) continue;
    for (std::int64_t const length : {3, 8, 13, 33, 42}) {
      for (Dims const& out_shape : {Dims{1, length}, Dims{19, 1}}) {
        EXPECT_TRUE(reduces_correctly(plain_reduction(Reduce::prod, Type{number}, {19, length}, out_shape),
                                      Reduce::prod, {}));
      }
    }
  }
}

TEST_P(CpuKernels, SumRowsAndColumnsOfEveryLength) {
  for (std::int64_t length = 2; length <= 70; ++length) {
    for (Dims const& out_shape : {Dims{1, length}, Dims{45, 1}}) {
      ASSERT_TRUE(reduces_correctly(plain_reduction(Reduce::sum, Type::float16, {45, length}, out_shape),
                                    Reduce::sum, miniature));
    }
  }
}

TEST_P(CpuKernels, SumLongRowsSeveralAtATime) {
  for (Type const type : {Type::uint8, Type::int32, Type::bfloat16, Type::float32, Type::complex128}) {
    for (std::int64_t const rows : {7, 8, 70}) {
      Problem const problem = plain_reduction(Reduce::sum, type, {rows, 2053}, {1, 2053});
      ASSERT_TRUE(reduces_correctly(problem, Reduce::sum, {}));
      ASSERT_TRUE(reduces_correctly(problem, Reduce::sum, miniature));
    }
  }
}

TEST_P(CpuKernels, ReduceRandomProgramsOverRandomAxes) {
  Random random(GetParam());
  for (int round = 0; round < 400; ++round) {
    Reduce const reduction = std::array{Reduce::sum, Reduce::sum, Reduce::min, Reduce::max}[random() % 4];
    Type const type = reduction == Reduce::sum ? sum_type(random_type(random)) : random_type(random);
    Problem problem = random_problem(random, std::int64_t{1} << between(random, 4, 14), type);
    for (std::int64_t& extent : problem.out_shape) extent = random() % 2 == 0 ? 1 : extent;
    if (problem.out_shape == problem.shape) continue;
    problem.out = random_placement(random, problem.out_shape, size_of(type),
                                   round % 3 == 0 ? Layout::strided : Layout::dense);
    ASSERT_TRUE(reduces_correctly(problem, reduction,
                                  round % 4 == 0 ? std::nullopt : std::optional(random_tuning(random))))
        << "in round " << round;
  }
}

TEST(CpuReduce, CountsPastTheLastWholeFloat) {
  std::vector<float> const ones(40'000'000, 1);
  EXPECT_EQ(sum_floats(ones.data(), {20'000'000, 2}, {1, 2}), std::vector<float>(2, 20'000'000));
}

TEST_P(CpuKernels, SumAsAccuratelyAsPairwiseSummation) {
  // Equal terms are the hard case: their rounding errors do not cancel.
  std::vector<float> const tenths(786432, 0.1F);
  for (auto const& [shape, out_shape] : long_sums()) {
    std::vector<float> const sums = sum_floats(tenths.data(), shape, out_shape);
    double const exact = double{0.1F} * static_cast<double>(tenths.size()) / static_cast<double>(sums.size());
    for (float const sum : sums) ASSERT_NEAR(sum, exact, 4e-7 * exact) << to_string(shape);
  }
}

/// The first NaN, or else the first that no other is beyond.
std::int64_t first_extreme(Reduce reduction, Type type, std::byte const* line, std::int64_t length,
                           std::int64_t stride) {
  auto const value = [&](std::int64_t at) {
    expr::Value found{};
    std::memcpy(&found, line + at * stride, size_of(type));
    return type == Type::boolean ? expr::convert(Type::uint8, type, found) : found;
  };
  auto const holds = [&](Op op, std::int64_t a, std::int64_t b) {
    return math::unpack<Type::boolean>(expr::apply(op, type, std::array{value(a), value(b)}));
  };
  std::int64_t best = 0;
  for (std::int64_t at = 0; at < length; ++at) {
    if (holds(Op::not_equal, at, at)) return at;
    if (reduction == Reduce::min ? holds(Op::less, at, best) : holds(Op::less, best, at)) best = at;
  }
  return best;
}

TEST_P(CpuKernels, FindTheFirstExtremeAlongAndAcrossRows) {
  Random random(GetParam());
  for (int round = 0; round < 600; ++round) {
    auto const type = static_cast<Type>(between(random, 0, static_cast<int>(Type::complex128)));
    std::int64_t const size = size_of(type);
    std::int64_t const length = between(random, 1, round % 5 == 0 ? 5000 : 70);
    std::int64_t const count = between(random, 1, length > 70 ? 3 : 40);
    // Mostly one value, so that there are ties, and the others lie anywhere.
    std::vector<std::byte> array(length * count * size,
                                 std::byte{static_cast<std::uint8_t>(round % 4 / 3 * 0x31)});
    for (std::int64_t left = between(random, 0, 8 * count); left > 0; --left)
      std::fill_n(&array[between(random, 0, length * count - 1) * size], size,
                  std::byte{static_cast<std::uint8_t>(random() % 8 * 0x49)});
    auto const [pitch, stride] =
        round % 2 == 0 ? std::pair(length * size, size) : std::pair(size, count * size);
    for (Reduce const reduction : {Reduce::min, Reduce::max}) {
      std::vector<std::int64_t> places(count);
      cpu::search_loop(reduction, type)(places.data(), array.data(), count, pitch, length, stride);
      for (std::int64_t line = 0; line < count; ++line)
        ASSERT_EQ(places[line], first_extreme(reduction, type, &array[line * pitch], length, stride))
            << "in round " << round;
    }
  }
}

TEST(CpuReduce, GivesTheSameBitsForAnyThreadsAndAlignment) {
  std::vector<float> terms(786432);
  Random random(6);
  for (float& term : terms) term = std::uniform_real_distribution<float>(-1, 1)(random);
  std::vector<std::byte> shifted(terms.size() * sizeof(float) + 64);
  for (auto const& [shape, out_shape] : long_sums()) {
    set_num_threads(1);
    std::size_t scratch = 0;
    std::vector<float> const sums = sum_floats(terms.data(), shape, out_shape, &scratch);
    EXPECT_LT(scratch, shifted.size() / 64);
    for (int const threads : {2, 7}) {
      set_num_threads(threads);
      std::byte* const data = shifted.data() + 2 * threads;
      std::memcpy(data, terms.data(), terms.size() * sizeof(float));
      EXPECT_EQ(sum_floats(data, shape, out_shape), sums) << to_string(shape);
    }
  }
  set_num_threads(0);
}

}  // namespace
}  // namespace transom::test
