#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <thread>

#include "cpu/matmul/blas.hpp"
#include "cpu/matmul/blocking.hpp"
#include "fork.hpp"
#include "math/value.hpp"
#include "matmul_check.hpp"
#include "support.hpp"
#include "support/runtime_checks.hpp"
#include "support/temporary_folder.hpp"
#include "support/throws.hpp"

namespace transom::test {
namespace {

using cpu::Arithmetic;
using cpu::Method;

constexpr std::array every_method = {Method::direct, Method::dots, Method::packed, Method::blas};

MatmulCase::Values always(std::int64_t value) {
  return [value] { return value; };
}

/// In [-2^bits, 2^bits).
MatmulCase::Values of_bits(Random& random, std::int64_t bits) {
  return [&random, bits] { return static_cast<std::int64_t>(random()) >> (63 - bits); };
}

constexpr std::int64_t power(int bits) { return std::int64_t{1} << bits; }

MatmulCase random_matmul(Random& random) {
  auto const extent = [&] { return between(random, 1, one_of(random, {1, 4, 12, 40, 150})); };
  MatmulCase problem = {{}, extent(), extent(), extent(), {}, {}, {}};
  while (problem.m * problem.n * problem.k > 20000)
    (one_in(random, 2) ? problem.m : problem.k) = extent() / 4 + 1;
  while (problem.m * problem.n * problem.k < 2000 && problem.batch.size() < 3 && one_in(random, 2))
    problem.batch.push_back(between(random, 2, 3));

  auto const any_type = [&](Type last) {
    return static_cast<Type>(between(random, 1, static_cast<int>(last)));
  };
  Type const out = any_type(one_in(random, 3) ? Type::uint64 : Type::complex128);
  auto const operand = [&](std::int64_t rows, std::int64_t columns, bool is_input) {
    Type type = out;
    if (is_input && is_integer(out) && one_in(random, 2)) {
      do type = any_type(Type::uint64);
      while (size_of(type) > size_of(out));
    }
    Dims shape = {rows, columns};
    for (std::int64_t const size : problem.batch) shape.push_back(size);
    Layout const layout = one_in(random, 2) ? Layout::dense
                          : is_input        ? Layout::strided_or_broadcast
                                            : Layout::strided;
    std::int64_t const bits = is_integer(out) ? one_of(random, {3, 7, 11, 15, 20, 31, 63}) : 21;
    return MatmulCase::Operand{type, random_placement(random, shape, 1, layout),
                               is_input ? of_bits(random, bits) : nullptr};
  };
  problem.out = operand(problem.m, problem.n, false);
  problem.a = operand(problem.m, problem.k, true);
  problem.b = operand(problem.k, problem.n, true);
  return problem;
}

cpu::MatmulTuning random_matmul_tuning(Random& random) {
  cpu::MatmulTuning tuning = {.threads = static_cast<int>(between(random, 1, 3))};
  if (!one_in(random, 4)) tuning.method = every_method[between(random, 0, 3)];
  if (one_in(random, 2)) tuning.largest_block = one_of(random, {3, 7, 16, 33, 70});
  if (one_in(random, 2)) tuning.thread_work = 64;
  if (one_in(random, 2)) tuning.shortest_part = between(random, 1, 8);
  return tuning;
}

TEST_P(CpuKernels, MultipliesRandomMatrices) {
  Random random(GetParam());
  for (int round = 0; round < (TRANSOM_SANITIZED ? 400 : 3000); ++round) {
    MatmulCase const problem = random_matmul(random);
    ASSERT_TRUE(multiplies_correctly(problem, random_matmul_tuning(random))) << "round " << round;
  }
}

TEST_P(CpuKernels, MultipliesWholePanelsOfEveryType) {
  Random random(1);
  for (int type = 1; type < computed_type_count; ++type) {
    auto const values = of_bits(random, is_integer(Type{type}) ? 63 : 21);
    EXPECT_TRUE(multiplies_correctly(MatmulCase::dense(Type{type}, Type{type}, 13, 147, 5, values, values),
                                     {.method = Method::packed}));
  }
}

struct Extreme {
  Type in;
  Type out;
  std::int64_t a;
  std::int64_t b;
};

/// The first few each fill a different kind of sum as fast as it can be filled.
constexpr Extreme extremes[] = {
    {Type::int8, Type::int64, -128, -128},
    {Type::int32, Type::int64, power(22) - 1, power(22) - 1},
    {Type::int16, Type::int32, -32768, -32768},
    {Type::uint8, Type::int32, 255, 255},
    {Type::uint8, Type::uint64, 255, 255},
    {Type::int8, Type::int32, -128, 127},
    {Type::int8, Type::int8, -128, -1},
    {Type::uint16, Type::uint16, -1, -1},
    {Type::uint16, Type::uint32, 65535, 65535},
    {Type::int16, Type::int64, -32768, -32768},
    {Type::int32, Type::int32, -power(31), power(31) - 1},
    {Type::int32, Type::int64, -power(31), -power(31)},
    {Type::uint32, Type::uint32, -1, -1},
    {Type::uint32, Type::uint64, power(32) - 1, power(32) - 1},
    {Type::uint64, Type::uint64, -1, -1},
    {Type::int64, Type::int64, std::numeric_limits<std::int64_t>::min(), -1},
    {Type::int64, Type::int64, std::numeric_limits<std::int64_t>::max(), -power(32) + 1},
    {Type::int64, Type::int64, 0x7fff'ffff'8000'0001, -0x7fff'ffff'0000'0001},
};

TEST_P(CpuKernels, SumsOfExtremeMatmulsAreExact) {
  for (std::int64_t const k : {1, 16513, 66052, 131073, 1000000}) {
    // A sanitizer takes as long over a few long sums as the processor does over all.
    std::int64_t const budget = TRANSOM_SANITIZED ? 200'000 : 2'000'000;
    for (std::int64_t index = 0; index < std::min(std::ssize(extremes), budget / k); ++index) {
      auto const [in, out, a, b] = extremes[index];
      MatmulCase const problem = MatmulCase::dense(in, out, 1, 1, k, always(a), always(b));
      EXPECT_TRUE(multiplies_correctly(problem, {.method = Method::blas, .shortest_part = k}));
      if (!TRANSOM_SANITIZED) {
        EXPECT_TRUE(multiplies_correctly(problem, {.threads = 2}));
      }
    }
  }
}

TEST_P(CpuKernels, CheaperArithmeticEndsWhereItWouldBeWrong) {
  struct Threshold {
    Type type;
    int a_bits;
    int b_bits;
    Method method;
    Arithmetic arithmetic;
  };
  for (auto const [type, a_bits, b_bits, method, arithmetic] : {
           Threshold{Type::int32, 15, 15, Method::packed, Arithmetic::int16_pairs},
           Threshold{Type::int64, 15, 8, Method::packed, Arithmetic::int16_pairs},
           Threshold{Type::int64, 11, 12, Method::packed, Arithmetic::int16_pairs},
           Threshold{Type::int64, 22, 22, Method::blas, Arithmetic::float64},
           Threshold{Type::int64, 31, 31, Method::packed, Arithmetic::int32_widened},
       }) {
    bool const exists = method == Method::blas ? cpu::blas_description().has_value()
                                               : cpu::matmul_kernels(arithmetic).packed != nullptr;
    for (std::int64_t const a : {-power(a_bits) - 1, -power(a_bits), power(a_bits) - 1, power(a_bits)}) {
      for (std::int64_t const b : {-power(b_bits), power(b_bits) - 1}) {
        cpu::Route route{};
        EXPECT_TRUE(multiplies_correctly(MatmulCase::dense(type, type, 1, 2, 1101, always(a), always(b)),
                                         {.method = method}, &route));
        EXPECT_EQ(route.arithmetic == arithmetic, exists && -power(a_bits) <= a && a < power(a_bits))
            << a << " times " << b;
      }
    }
  }
}

TEST_P(CpuKernels, MultipliesBytesOfEitherSignFourAtATime) {
  if (cpu::matmul_kernels(Arithmetic::int8_int8_quads).packed == nullptr)
    GTEST_SKIP() << "this processor has no dot products of bytes";
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    auto const values = [&](Type type) {
      std::int64_t const least = is_signed(type) ? -128 : 0;
      return round % 8 == 7 ? always(one_of(random, {least, least + 255}))
                            : [&, least] { return between(random, least, least + 255); };
    };
    Type const a = one_in(random, 2) ? Type::int8 : Type::uint8;
    Type const b = one_in(random, 2) ? Type::int8 : Type::uint8;
    MatmulCase problem = MatmulCase::dense(
        a, one_in(random, 2) ? Type::int32 : Type::int64, between(random, 1, 14), between(random, 1, 70),
        between(random, 2, round % 10 == 0 ? 2100 : 140), values(a), values(b));
    problem.b.type = b;
    cpu::Route route{};
    ASSERT_TRUE(multiplies_correctly(problem, {.method = Method::packed}, &route)) << "round " << round;
    ASSERT_EQ(route.factor, Type::int8);
  }
}

TEST_P(CpuKernels, FindsOneLargeFactorAmongSmallOnes) {
  Random random(2);
  for (int round = 0; round < (TRANSOM_SANITIZED ? 30 : 300); ++round) {
    Type const type = one_in(random, 3) ? Type::int32 : Type::int64;
    MatmulCase problem = MatmulCase::dense(type, type, 3, 3, 131, always(3), always(-5));
    problem.batch = {2};
    problem.out.placement = random_placement(random, {3, 3, 2}, 1, Layout::dense);
    problem.a.placement = random_placement(random, {3, 131, 2}, 1, Layout::strided);
    problem.b.placement = random_placement(random, {131, 3, 2}, 1, Layout::strided);
    MatmulCase::Operand& hider = one_in(random, 2) ? problem.a : problem.b;
    std::int64_t const place =
        one_of(random, {0, hider.placement.bytes - 1, between(random, 0, hider.placement.bytes - 1)});
    std::int64_t const large = (power(between(random, 15, 62)) + 1) * one_of(random, {-1, 1});
    hider.values = [=, at = std::int64_t{0}]() mutable { return at++ == place ? large : 1; };
    ASSERT_TRUE(multiplies_correctly(problem, {.method = one_in(random, 2) ? Method::blas : Method::packed}));
  }
}

TEST(CpuMatmul, FindsALargeFactorInTheLastOfManyBands) {
  std::int64_t const m = 300;
  std::int64_t const k = 1001;
  auto const values = [left = m * k]() mutable { return --left == 0 ? power(40) : 1; };
  EXPECT_TRUE(multiplies_correctly(MatmulCase::dense(Type::int64, Type::int64, m, 1, k, values, always(3)),
                                   {.threads = 2, .method = Method::packed}));
}

TEST(CpuMatmul, RoundsHalfFloatsOnce) {
  for (Type const type : {Type::float16, Type::bfloat16}) {
    // Ones stop adding up at 2,048 in float16, and at 256 in bfloat16.
    MatmulCase const problem =
        MatmulCase::dense(type, type, 2, 2, 2500, always(power(20)), always(power(20)));
    for (Method const method : every_method) {
      EXPECT_TRUE(multiplies_correctly(problem, {.method = method, .largest_block = 1}));
      EXPECT_TRUE(multiplies_correctly(problem, {.method = method, .thread_work = 1, .shortest_part = 1}));
    }
  }
}

/// In C order, and with no memory behind it.
expr::Matmul imagined_matmul(Type in, Type out, std::int64_t m, std::int64_t n, std::int64_t k) {
  auto const stack = [](Type type, std::int64_t columns) {
    return expr::Matrices{nullptr, type, columns * size_of(type), size_of(type), {}};
  };
  return {{}, m, n, k, stack(out, n), stack(in, k), stack(in, n)};
}

TEST(CpuMatmul, ScratchIsBounded) {
  Random random(3);
  auto const extent = [&] { return between(random, 1, power(between(random, 0, 24))); };
  for (int round = 0; round < 20000; ++round) {
    auto const type = static_cast<Type>(between(random, 1, computed_type_count - 1));
    expr::Matmul matmul = imagined_matmul(type, type, extent(), extent(), extent());
    for (expr::Matrices* const stack : {&matmul.out, &matmul.a, &matmul.b}) {
      if (one_in(random, 2)) stack->column_stride = one_of(random, {-1, 2, power(30)}) * size_of(type);
    }
    cpu::MatmulTuning const tuning = {.threads = static_cast<int>(one_of(random, {1, 2, 7, 128}))};
    int const bits = static_cast<int>(between(random, 0, 32));
    cpu::Route const route =
        choose_route(matmul, choose_method(matmul, tuning), {bits, bits}, {true, one_in(random, 2)});
    cpu::Blocking const plan = plan_blocking(matmul, route, tuning);
    ASSERT_LE(plan.thread_bytes(), 13 << 20) << "round " << round;
    ASSERT_LE(plan.parts_bytes, 4 << 20) << "round " << round;
    ASSERT_LE(plan.threads, tuning.threads);
  }
}

TEST(CpuMatmul, GivesABlasOnlyWhatFitsItsIntegers) {
  auto const plan_for = [](std::int64_t m, std::int64_t n, std::int64_t k) {
    return cpu::plan_blocking(imagined_matmul(Type::float32, Type::float32, m, n, k),
                              {Method::blas, Arithmetic::float32, Type::float32, Type::float32}, {});
  };
  EXPECT_EQ(plan_for(power(32), 8, 8).thread_bytes(), 0);
  EXPECT_LT(plan_for(power(32), 8, 8).tile_rows, power(31));
  EXPECT_GT(plan_for(8, 8, power(31)).a.bytes, 0);
  EXPECT_GT(plan_for(8, power(31), 8).b.bytes, 0);
  EXPECT_GT(plan_for(8, power(31), 8).sums.bytes, 0);
}

bool multiplies_floats_on_threads(std::optional<Method> expected = {}) {
  Random random(4);
  auto const values = of_bits(random, 21);
  cpu::Route route{};
  return multiplies_correctly(MatmulCase::dense(Type::float64, Type::float64, 50, 20, 20, values, values),
                              {.threads = 3, .thread_work = 64}, &route) &&
         route.method == expected.value_or(route.method);
}

TEST(CpuMatmul, LeavesTheThreadsOfOpenBlasAsTheyWere) {
  if (!cpu::blas_description().value_or("").starts_with("libopenblas.so.0"))
    GTEST_SKIP() << "OpenBLAS is not in use";
  void* const library = dlopen("libopenblas.so.0", RTLD_LAZY);
  auto const get_threads = reinterpret_cast<int (*)()>(dlsym(library, "openblas_get_num_threads"));
  int const before = get_threads();
  {
    std::vector<std::jthread> callers(3);
    for (std::jthread& caller : callers)
      caller = std::jthread([] { EXPECT_TRUE(multiplies_floats_on_threads(Method::blas)); });
  }
  EXPECT_EQ(get_threads(), before);
}

/// Each runs in a new process, which has not looked for a BLAS yet.
TEST(CpuMatmulDeathTest, TakesItsBlasFromTheEnvironment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto const with_blas = [](char const* name, auto const& holds) {
    setenv("TRANSOM_BLAS", name, 1);
    std::_Exit(holds() ? 0 : 1);
  };
  auto const does_without = [] {
    return !cpu::blas_description() && multiplies_floats_on_threads(Method::packed);
  };
  auto const complains = [] {
    return throws([] { multiplies_floats_on_threads(); }, "TRANSOM_BLAS", ErrorCode::device_unavailable);
  };
  EXPECT_EXIT(with_blas("none", does_without), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(with_blas("libm.so.6", complains), testing::ExitedWithCode(0), "");
}

TEST(CpuMatmulDeathTest, TakesTheBlasThatNumPy1HasLoaded) {
  // Files that do not load hide the machine's own.
  TemporaryFolder const hidden;
  for (char const* const name : {"libopenblas.so.0", "libopenblasp.so.0", "libmkl_rt.so.3", "libmkl_rt.so.2",
                                 "libmkl_rt.so", "libblas.so.3"})
    std::ofstream(hidden.path() / name) << "no library";
  char const* const usual = std::getenv("LD_LIBRARY_PATH");
  std::string const folders = hidden.path().string() + (usual != nullptr ? std::string(":") + usual : "");
  ScopedVariable const path("LD_LIBRARY_PATH", folders.c_str());
  ScopedVariable const unchosen("TRANSOM_BLAS", nullptr);
  expect_in_new_process([&] {
    std::filesystem::remove_all(hidden.path());  // This process's copy; its loader has its parent's.
    return dlopen(TRANSOM_WHEEL_BLAS, RTLD_LAZY) != nullptr &&
           cpu::blas_description().value_or("").starts_with(TRANSOM_WHEEL_BLAS) &&
           multiplies_floats_on_threads(Method::blas);
  });
}

TEST_F(Fork, ChildMultiplies) {
  ASSERT_TRUE(multiplies_floats_on_threads());
  EXPECT_TRUE(child_succeeds([] { return multiplies_floats_on_threads(); }));
  cpu::BlasCalls const under_way;
  EXPECT_TRUE(child_succeeds([] { return multiplies_floats_on_threads(Method::packed); }));
}

}  // namespace
}  // namespace transom::test
