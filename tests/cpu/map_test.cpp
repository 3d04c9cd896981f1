#include "cpu/map/map.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "core/dtypes.hpp"
#include "cpu/map/loops.hpp"
#include "expr/ir/interpreter.hpp"
#include "math/apply.hpp"
#include "reference/backend.hpp"
#include "support.hpp"

namespace transom::test {
namespace {

testing::AssertionResult maps_correctly(Problem const& problem, std::optional<cpu::Tuning> tuning = {},
                                        Judge const& same = reference::identical) {
  return agree(
      problem, Data::any_bits,
      [&](LoopNest const& nest) { reference::Backend().map({problem.program, problem.scalars, nest}); },
      [&](LoopNest const& nest) {
        expr::Map const step{problem.program, problem.scalars, nest};
        tuning ? cpu::map(step, *tuning) : cpu::map(step);
      },
      same);
}

/// Whatever its size, the problem goes down the paths for arrays that fit in cache and for those that do not.
testing::AssertionResult maps_on_every_path(Problem const& problem) {
  cpu::Tuning unstaged = miniature;
  unstaged.staged = unstaged.streaming = false;
  for (auto const& tuning : {std::optional<cpu::Tuning>(), {miniature}, {unstaged}}) {
    if (auto result = maps_correctly(problem, tuning); !result) return result;
  }
  return testing::AssertionSuccess();
}

Problem of_shape(Dims const& shape) {
  Problem problem;
  problem.shape = problem.out_shape = shape;
  return problem;
}

Problem const& with_dense_output(Problem& problem) {
  problem.out_type = problem.program.type();
  problem.out = Problem::dense(problem.out_type, problem.shape);
  return problem;
}

/// One operation on vectors of `length` elements.
Problem single(Op op, Type type, std::int64_t length) {
  Problem problem = of_shape({length});
  std::vector<int> arguments;
  for (int index = 0; index < arity(op); ++index) {
    Type const own = op == Op::where && index == 0 ? Type::boolean : type;
    arguments.push_back(problem.input(own, Problem::dense(own, {length})));
  }
  problem.apply(op, arguments);
  return with_dense_output(problem);
}

/// Special values are equal, and others at most `ulps` apart.
Judge within_ulps(std::uint64_t ulps) {
  return [ulps](Type type, expr::Value a, expr::Value b) {
    if (reference::identical(type, a, b)) return true;
    auto const x = math::unpack<Type::uint64>(a);
    auto const y = math::unpack<Type::uint64>(b);
    bool const finite = std::isfinite(reference::to_number(type, a).real()) &&
                        std::isfinite(reference::to_number(type, b).real());
    return finite && std::max(x, y) - std::min(x, y) <= ulps;
  };
}

Type type_at(int index) { return static_cast<Type>(index); }

TEST_P(CpuKernels, ComputeEveryOperationOnEveryType) {
  for (int op = 0; op < math::op_count; ++op) {
    for (int type = 0; type < math::type_count; ++type) {
      if (!is_defined(static_cast<Op>(op), type_at(type))) continue;
      bool const approximate =
          is_approximate(Op{op}, type_at(type)) && (is_float(type_at(type)) || Op{op} == Op::abs);
      Judge const same = approximate ? within_ulps(is_half(type_at(type)) ? 1 : 6) : reference::identical;
      for (std::int64_t const length : {3, 2001}) {
        EXPECT_TRUE(maps_correctly(single(Op{op}, type_at(type), length), {}, same));
      }
    }
  }
}

TEST_P(CpuKernels, CastBetweenAllTypes) {
  for (int from = 0; from < math::type_count; ++from) {
    for (int to = 0; to < math::type_count; ++to) {
      for (std::int64_t const length : {3, 2001}) {
        Problem problem = of_shape({length});
        problem.cast(problem.input(type_at(from), Problem::dense(type_at(from), {length})), type_at(to));
        EXPECT_TRUE(maps_correctly(with_dense_output(problem)));
      }
    }
  }
}

template <class Bits>
testing::AssertionResult casts_correctly(std::vector<Bits> const& values, Type from, Type to) {
  Problem problem = of_shape({std::ssize(values)});
  Placement const in = Problem::dense(from, problem.shape);
  problem.cast(problem.input(from, in), to);
  with_dense_output(problem);
  std::vector<std::byte> results(problem.out.bytes);
  View const out(results.data(), to_dtype(to), problem.shape, problem.out.strides);
  std::array const inputs = {ConstView(values.data(), to_dtype(from), problem.shape, in.strides)};
  cpu::map({problem.program, problem.scalars, make_loop_nest(out, inputs)});
  for (std::size_t at = 0; at < values.size(); ++at) {
    expr::Value result{};
    std::memcpy(&result, &results[at * size_of(to)], size_of(to));
    if (!reference::identical(to, expr::convert(from, to, math::pack(values[at])), result)) {
      return testing::AssertionFailure() << "the cast from " << name_of(from) << " to " << name_of(to)
                                         << " is wrong for the bits " << values[at];
    }
  }
  return testing::AssertionSuccess();
}

TEST_P(CpuKernels, WidenEveryNarrowFloatAndRoundAtEveryMidpoint) {
  std::vector<std::uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  // As a float32, each value of these types and each midpoint ends in 12 zeros.
  std::vector<std::uint32_t> floats;
  for (std::uint32_t top = 0; top < 1 << 20; ++top)
    floats.insert(floats.end(), {(top << 12) - 1, top << 12, (top << 12) + 1});
  std::vector<std::uint8_t> const bytes(halves.begin(), halves.begin() + 256);
  for (int type = 0; type < math::type_count; ++type) {
    if (!is_minifloat(type_at(type))) continue;
    EXPECT_TRUE(casts_correctly(bytes, type_at(type), Type::float32));
    EXPECT_TRUE(casts_correctly(floats, Type::float32, type_at(type)));
  }
  for (Type const half : {Type::float16, Type::bfloat16}) {
    EXPECT_TRUE(casts_correctly(halves, half, Type::float32));
    EXPECT_TRUE(casts_correctly(floats, Type::float32, half));
  }
}

/// Runs the fastest loop on every `a`, with each `b` as one number and then with all of them mixed.
template <Type type>
testing::AssertionResult agrees_with_scalars(Op op, std::vector<math::Scalar<type>> const& a,
                                             std::vector<math::Scalar<type>> const& b) {
  auto const bytes = [](auto& values) {
    return reinterpret_cast<std::byte*>(const_cast<math::Scalar<type>*>(values.data()));
  };
  auto second = a;
  auto fast = a;
  auto plain = a;
  for (std::size_t turn = 0; turn < 2 * b.size(); ++turn) {
    for (std::size_t at = 0; at < a.size(); ++at) second[at] = b[(turn / 2 + turn % 2 * at) % b.size()];
    cpu::fastest_loop({op, type, type})(bytes(fast), bytes(a), bytes(second), nullptr, std::ssize(a));
    cpu::scalar_loop({op, type, type})(bytes(plain), bytes(a), bytes(second), nullptr, std::ssize(a));
    if (auto const at = std::ranges::mismatch(fast, plain).in1 - fast.begin(); at != std::ssize(a))
      return testing::AssertionFailure() << name_of(op) << " of " << name_of(type) << " " << +a[at] << " and "
                                         << +second[at] << " is not " << +fast[at];
  }
  return testing::AssertionSuccess();
}

/// Every byte; of wider types, the neighbours of each power of two and some more.
template <Type type>
void check_integer_loops() {
  using T = math::Scalar<type>;
  Random random(size_of(type));
  std::vector<T> values;
  for (int bit = 0; bit < 8 * size_of(type); ++bit) {
    for (std::uint64_t const size :
         {1ULL << bit, (1ULL << bit) - 1, (1ULL << bit) + 1, 0ULL + (random() >> (63 - bit))})
      values.insert(values.end(), {static_cast<T>(size), static_cast<T>(-size)});
  }
  for (int byte = 0; byte < 256; ++byte) values.push_back(static_cast<T>(byte));
  for (Op const op : {Op::floor_divide, Op::remainder, Op::fmod, Op::power, Op::shift_left, Op::shift_right})
    EXPECT_TRUE(agrees_with_scalars<type>(op, values, values));
}

TEST_P(CpuKernels, DivideShiftAndRaiseIntegersByOneNumberOrMany) {
  check_integer_loops<Type::int8>();
  check_integer_loops<Type::uint8>();
  check_integer_loops<Type::int16>();
  check_integer_loops<Type::uint16>();
  check_integer_loops<Type::int32>();
  check_integer_loops<Type::uint32>();
  check_integer_loops<Type::int64>();
  check_integer_loops<Type::uint64>();
}

/// Each value is a dividend, and each is a divisor of those around its multiples at both ends of the range.
/// A quotient that is off anywhere is off there.
template <Type type>
void check_division_of_16_bits() {
  using T = math::Scalar<type>;
  std::vector<T> every(1 << 16);
  for (int at = 0; T & value : every) value = static_cast<T>(at++);
  EXPECT_TRUE(agrees_with_scalars<type>(
      Op::floor_divide, every,
      {1, 7, 641, 32767, static_cast<T>(-1), static_cast<T>(-7), static_cast<T>(32768)}));
  for (T const divisor : std::span(every).subspan(1)) {
    std::vector<T> dividends;
    for (int const end : {int{std::numeric_limits<T>::min()}, int{std::numeric_limits<T>::max()}}) {
      for (int near = -8; near < 8; ++near)
        dividends.push_back(static_cast<T>(end / divisor * divisor + near));
    }
    ASSERT_TRUE(agrees_with_scalars<type>(Op::floor_divide, dividends, {divisor}));
  }
}

TEST_P(CpuKernels, DivideEveryIntegerOf16Bits) {
  check_division_of_16_bits<Type::int16>();
  check_division_of_16_bits<Type::uint16>();
}

template <Type type>
void check_exact_powers() {
  using T = math::Scalar<type>;
  for (int base = -100; base <= 100; ++base) {
    std::vector<T> exponents;
    std::vector<T> wanted;
    long double power = 1;
    while (exponents.size() < 160 && static_cast<T>(power) == power) {
      if (std::abs(power) > 0x1p53 && !std::has_single_bit<unsigned>(std::abs(base))) break;
      exponents.push_back(static_cast<T>(wanted.size()));
      wanted.push_back(static_cast<T>(power));
      power *= base;
    }
    std::vector<T> found(wanted.size(), static_cast<T>(base));
    auto* const strip = reinterpret_cast<std::byte*>(found.data());
    cpu::fastest_loop({Op::power, type, type})(strip, strip, reinterpret_cast<std::byte*>(exponents.data()),
                                               nullptr, std::ssize(found));
    EXPECT_EQ(found, wanted) << "of " << base;
  }
}

TEST_P(CpuKernels, GiveExactPowersExactly) {
  check_exact_powers<Type::float32>();
  check_exact_powers<Type::float64>();
}

TEST_P(CpuKernels, ComputeStripsOfEveryLength) {
  for (std::int64_t length = 1; length <= 130; ++length) {
    ASSERT_TRUE(maps_correctly(single(Op::multiply, Type::int8, length)));
    ASSERT_TRUE(maps_correctly(single(Op::where, Type::float64, length)));
  }
}

TEST_P(CpuKernels, MapRandomProgramsOverRandomLayouts) {
  Random random(GetParam());
  for (int round = 0; round < 400; ++round) {
    Problem problem = random_problem(random, std::int64_t{1} << between(random, 2, 13), random_type(random));
    problem.out = random_placement(random, problem.shape, size_of(problem.out_type),
                                   round % 3 == 0 ? Layout::strided : Layout::dense);
    if (round % 3 == 1) with_dense_output(problem);
    ASSERT_TRUE(maps_correctly(problem, round % 4 == 0 ? std::nullopt : std::optional(random_tuning(random))))
        << "in round " << round;
  }
}

TEST_P(CpuKernels, ComputeLongRunsOfFloatArithmetic) {
  Random random(7);
  auto const any = [&](auto const& choices) { return choices[random() % choices.size()]; };
  std::array const types = {Type::uint8,    Type::int16,   Type::float16,
                            Type::bfloat16, Type::float32, Type::float32};
  for (int round = 0; round < 300; ++round) {
    Problem problem = of_shape({64 * between(random, 1, 4)});
    auto const input = [&] {
      Type const type = any(types);
      return problem.cast(problem.input(type, Problem::dense(type, problem.shape)), Type::float32);
    };
    std::vector<int> values = {input()};
    for (std::int64_t steps = between(random, 2, 8); steps > 0; --steps) {
      std::int64_t const kind = between(random, 0, 3);
      int const other = kind == 0 && problem.inputs.size() < expr::max_step_inputs ? input()
                        : kind == 1                                                ? any(values)
                                    : problem.scalar(Type::float32, 3);
      std::vector<int> arguments = {values.back(), other};
      std::ranges::shuffle(arguments, random);
      int value = problem.apply(any(std::array{Op::add, Op::subtract, Op::multiply, Op::divide}), arguments);
      value = problem.cast(value, random() % 4 == 0 ? any(types) : Type::float32);
      values.push_back(steps > 1 ? problem.cast(value, Type::float32) : value);
    }
    ASSERT_TRUE(maps_correctly(with_dense_output(problem))) << "in round " << round;
  }
}

TEST_P(CpuKernels, NormaliseTheChannelsOfImages) {
  Problem problem = of_shape({2, 3, 37, 41});
  int value = problem.cast(
      problem.input(Type::uint8, Problem::dense(Type::uint8, problem.shape, {0, 2, 3, 1})), Type::float32);
  Placement const per_channel = Problem::dense(Type::float32, {1, 3, 1, 1});
  value = problem.apply(Op::divide, {value, problem.scalar(Type::float32, 255)});
  value = problem.apply(Op::subtract, {value, problem.input(Type::float32, per_channel)});
  problem.cast(problem.apply(Op::divide, {value, problem.input(Type::float32, per_channel)}), Type::float16);
  EXPECT_TRUE(maps_on_every_path(with_dense_output(problem)));
}

TEST(CpuMap, TakesThreeInnermostAxes) {
  Problem problem = of_shape({37, 29, 43});
  auto const input = [&](Dims const& order) {
    return problem.input(Type::int32, Problem::dense(Type::int32, problem.shape, order));
  };
  int const matmul = problem.apply(Op::multiply, {input({0, 1, 2}), input({2, 0, 1})});
  problem.apply(Op::add, {matmul, input({1, 2, 0})});
  EXPECT_TRUE(maps_on_every_path(with_dense_output(problem)));
}

TEST(CpuMap, TakesMirroredViewsOfOneBuffer) {
  std::vector<std::pair<Dims, Dims>> const cases = {{{91, 91}, {1, 0}},
                                                    {{64, 64}, {1, 0}},
                                                    {{3, 40, 40}, {0, 2, 1}},
                                                    {{45, 45, 3}, {1, 0, 2}},
                                                    {{2, 23, 3, 23}, {0, 3, 2, 1}}};
  Random random(4);
  for (auto const& [shape, order] : cases) {
    for (Type const type : {Type::int8, Type::int32, Type::complex128}) {
      Problem problem = of_shape(shape);
      problem.apply(Op::subtract, {problem.input(type, Problem::dense(type, shape)),
                                   problem.input(type, Problem::dense(type, shape, order))});
      problem.inputs[1].buffer = 0;
      ASSERT_TRUE(maps_on_every_path(with_dense_output(problem)));
      ASSERT_TRUE(maps_correctly(problem, random_tuning(random)));
    }
  }
}

TEST_P(CpuKernels, UpdateAnInputInPlace) {
  Random random(5);
  for (int round = 0; round < 60; ++round) {
    Type const type = random_type(random);
    Problem problem = random_problem(random, 3000, type);
    if (problem.inputs.size() == expr::max_step_inputs) continue;
    problem.out = random_placement(random, problem.shape, size_of(type),
                                   round % 2 == 0 ? Layout::strided : Layout::dense);
    int const rest = static_cast<int>(problem.program.instructions.size()) - 1;
    problem.apply(Op::add, {problem.input(type, problem.out), rest});
    problem.inputs.back().buffer = Problem::output_buffer;
    ASSERT_TRUE(maps_correctly(problem, random_tuning(random))) << "in round " << round;
  }
}

TEST(CpuMap, FillsWithAProgramThatHasNoInput) {
  for (Dims const& shape : {Dims{}, Dims{70, 33}}) {
    Problem problem = of_shape(shape);
    problem.apply(Op::divide, {problem.scalar(Type::float16, 1), problem.scalar(Type::float16, 3)});
    EXPECT_TRUE(maps_on_every_path(with_dense_output(problem)));
  }
}

TEST(CpuMap, KeepsHundredsOfValuesAtOnce) {
  Problem problem = of_shape({700});
  std::vector<int> values = {problem.input(Type::int64, Problem::dense(Type::int64, {700}))};
  while (values.size() < 400) values.push_back(problem.apply(Op::multiply, {values.back(), values.front()}));
  int total = values.back();
  for (int const value : values) total = problem.apply(Op::subtract, {value, total});
  EXPECT_TRUE(maps_correctly(with_dense_output(problem)));
}

}  // namespace
}  // namespace transom::test
