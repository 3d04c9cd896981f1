// Expressions and reductions on a real GPU, over awkward layouts. tests/numpy has their arithmetic.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "exec/device/stream.hpp"
#include "gpu/device/harness.hpp"
#include "support/random_program.hpp"

namespace transom::test {
namespace {

template <class T>
device::Buffer uploaded(std::vector<T> const& values, void* stream = nullptr) {
  device::Buffer buffer(values.size() * sizeof(T), the_gpu);
  device::upload(buffer.data(), values.data(), buffer.size(), the_gpu, stream);
  return buffer;
}

template <class T>
std::vector<T> downloaded(void const* from, std::size_t count, void* stream = nullptr) {
  std::vector<T> values(count);
  device::download(values.data(), from, count * sizeof(T), the_gpu, stream);
  return values;
}

/// A problem's buffers on the GPU, of exactly the size it needs, so that compute-sanitizer sees an overrun.
class ProgramTrial {
 public:
  explicit ProgramTrial(ProgramProblem problem) : problem_(std::move(problem)) {
    for (std::vector<std::byte> const& bytes : problem_.filled_buffers()) {
      addresses_.push_back(buffers_.emplace_back(uploaded(bytes, stream())).data());
    }
  }

  [[nodiscard]] void* stream() const { return stream_.handle(); }

  void run() const {
    evaluate(problem_.out(addresses_, the_gpu), Expression(problem_.text),
             problem_.operands(addresses_, the_gpu), {.stream = stream()});
  }

  [[nodiscard]] testing::AssertionResult is_correct() const {
    return same_output(problem_, downloaded<std::byte>(addresses_[0], buffers_[0].size(), stream()),
                       problem_.expected());
  }

 private:
  ProgramProblem problem_;
  device::Stream stream_{the_gpu};
  std::vector<device::Buffer> buffers_;
  std::vector<std::byte*> addresses_;
};

void expect_all_evaluate(std::vector<ProgramProblem> const& problems) {
  in_parallel(std::ssize(problems), [&](std::int64_t index) {
    // The second trial meets the remembered plan, with other addresses.
    ProgramTrial const trials[2] = {ProgramTrial(problems[index]), ProgramTrial(problems[index])};
    for (ProgramTrial const& trial : trials) {
      EXPECT_NO_THROW(trial.run()) << to_string(problems[index]);
      EXPECT_TRUE(trial.is_correct());
    }
  });
}

class RandomGpuProgram : public GpuTest, public testing::WithParamInterface<int> {
 protected:
  static void check(ProgramKind kind) {
    Random random(GetParam());
    std::vector<ProgramProblem> problems;
    problems.reserve(24);
    for (int index = 0; index < 24; ++index) {
      // Beyond 2^19 terms a float32 sum would round.
      problems.push_back(
          random_program(random, 1 << (index < 8 ? between(random, 0, 16) : between(random, 18, 19)), kind));
    }
    expect_all_evaluate(problems);
  }
};

TEST_P(RandomGpuProgram, Maps) { check(ProgramKind::map); }
TEST_P(RandomGpuProgram, Reductions) { check(ProgramKind::reduction); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGpuProgram, testing::Range(0, 8));

using GpuProgram = GpuTest;

TEST_F(GpuProgram, SizesThatAreNoMultipleOfATile) {
  std::vector<ProgramProblem> problems;
  for (DType const dtype : {int8, bfloat16, float32, int64, complex128}) {
    for (auto const [rows, columns] : {std::array{521, 531}, {528, 496}, {3, 90001}}) {
      std::vector<DenseOperand> const operands{
          {"A", dtype, {rows, columns}}, {"B", dtype, {columns, rows}}, {"S", dtype, {521, 521}}};
      for (char const* const text : {"(A + B.T) * (B.T + k)", "sum(A, axis=0)", "sum(B + A.T, axis=1)"}) {
        problems.push_back(dense_program(text, operands));
      }
      if (rows == 521) problems.push_back(dense_program("S + k * S.T", operands));
    }
  }
  expect_all_evaluate(problems);
}

TEST_F(GpuProgram, NarrowElementsAtOddAddresses) {
  std::vector<ProgramProblem> problems;
  for (DType const dtype : {uint8, int16}) {
    std::vector<DenseOperand> const operands{
        {"A", dtype, {1021, 1031}}, {"row", dtype, {1031}}, {"X", dtype, {270, 481, 3}}};
    for (char const* const text :
         {"A + row", "sum(A)", "max(A - row, axis=1)", "sum(X, axis=(0, 1))", "sum(X, axis=2)"}) {
      problems.push_back(dense_program(text, operands));
    }
  }
  expect_all_evaluate(problems);
}

TEST_F(GpuProgram, ASumOfFloatsIsTheSameEveryTime) {
  constexpr std::int64_t side = 1500;
  std::vector<float> values(side * side);
  std::ranges::generate(values, [random = Random(1), normal = std::normal_distribution<float>()]() mutable {
    return normal(random);
  });
  device::Buffer const out(side * sizeof(float), the_gpu);
  std::vector<std::vector<std::uint32_t>> results;
  for (int round = 0; round < 4; ++round) {
    device::Buffer const in = uploaded(values);
    evaluate(View(out.data(), float32, {side}, the_gpu), Expression("sum(A, axis=0) + sum(A * A.T)"),
             {{"A", View(in.data(), float32, {side, side}, the_gpu)}});
    results.push_back(downloaded<std::uint32_t>(out.data(), side));
    EXPECT_EQ(results.back(), results.front());
  }
}

TEST_F(GpuProgram, AFirstSumIsCapturedWithItsScratch) {
  ProgramTrial const trial(dense_program("A - sum(A.T ^ 77)", {{"A", int32, {700, 900}}}));
  expect_replays(trial.stream(), [&] { trial.run(); }, [&] { return trial.is_correct(); });
}

using LargeProgram = GpuTest;

// A[i, j] is x[i] + y[j], so that every result has a closed form.
TEST_F(LargeProgram, MoreThanFourBillionElements) {
  constexpr std::int64_t side = 66001;
  std::vector<std::uint8_t> x(side);
  std::vector<std::uint8_t> y(side);
  Random random(1);
  for (std::int64_t at = 0; at < side; ++at) std::tie(x[at], y[at]) = std::pair(random() % 40, random() % 40);
  device::Buffer const vectors[2] = {uploaded(x), uploaded(y)};
  device::Buffer matrices[2];
  try {
    for (device::Buffer& matrix : matrices) matrix = device::Buffer(side * side, the_gpu);
  } catch (Error const& error) {
    GTEST_SKIP() << error.what();
  }
  View const a(matrices[0].data(), uint8, {side, side}, the_gpu);
  View const c(matrices[1].data(), uint8, {side, side}, the_gpu);
  evaluate(a, Expression("x + y"),
           {{"x", View(vectors[0].data(), uint8, {side, 1}, the_gpu)},
            {"y", View(vectors[1].data(), uint8, {side}, the_gpu)}});
  evaluate(c, Expression("A + 2 * A.T"), {{"A", a}});
  for (std::int64_t const row :
       {std::int64_t{0}, (std::int64_t{1} << 31) / side, (std::int64_t{1} << 32) / side, side - 1}) {
    std::vector const values = downloaded<std::uint8_t>(matrices[1].data() + row * side, side);
    for (std::int64_t at = 0; at < side; ++at) ASSERT_EQ(values[at], x[row] + y[at] + 2 * (x[at] + y[row]));
  }

  std::int64_t x_total = std::accumulate(x.begin(), x.end(), std::int64_t{0});
  std::int64_t y_total = std::accumulate(y.begin(), y.end(), std::int64_t{0});
  device::Buffer const out(side * sizeof(std::uint64_t), the_gpu);
  for (char const* const text : {"sum(C, axis=0)", "sum(C, axis=1)"}) {
    evaluate(View(out.data(), uint64, {side}, the_gpu), Expression(text), {{"C", c}});
    std::vector const sums = downloaded<std::int64_t>(out.data(), side);
    for (std::int64_t at = 0; at < side; ++at)
      ASSERT_EQ(sums[at], x_total + 2 * y_total + side * (y[at] + 2 * x[at])) << text;
    std::swap(x, y);
    std::swap(x_total, y_total);
  }
}

}  // namespace
}  // namespace transom::test
