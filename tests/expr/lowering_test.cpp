// Which steps an expression becomes, and what scratch they take.
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "exec/summary.hpp"
#include "helpers.hpp"
#include "recording_backend.hpp"
#include "support/throws.hpp"

namespace transom::test {
namespace {

using Steps = std::vector<std::string>;
using Sizes = std::vector<std::size_t>;

class Lowering : public testing::Test {
 protected:
  Lowering() { std::iota(memory.begin(), memory.end(), 0); }

  /// Arrays with different numbers share no byte. The output is number 0.
  View array(int number, Dims const& shape = {4, 4}) { return view(&memory[64 * number], shape); }

  Steps steps(std::string_view text, Dims const& shape = {4, 4}) {
    return backend.run(array(0, shape), text, {{"A", array(1)}, {"B", array(2)}, {"k", 3}});
  }

  std::vector<std::int64_t> memory = std::vector<std::int64_t>(64 * 40);
  RecordingBackend backend;
};

TEST_F(Lowering, ReadsEachViewOnce) {
  EXPECT_EQ(steps("(A + B.T) * (B.T - A)"), Steps{"map multiply(add(i0, i1), subtract(i1, i0))"});
  EXPECT_EQ(backend.scratch_bytes, Sizes{});
  EXPECT_EQ(steps("(A.T + B).T - A.T.T"), Steps{"map subtract(add(i0, i1), i0)"});
  EXPECT_EQ(steps("A + A.T"), Steps{"map add(i0, i1)"});
  EXPECT_EQ(backend.nests[0].input(0).data, backend.nests[0].input(1).data);
}

TEST_F(Lowering, KnowsAViewUnderAnyName) {
  std::int64_t const* const data = &memory[64];
  EXPECT_EQ(
      backend.run(array(0), "a + b.T + c",
                  {{"a", view(data, {4, 4}, {0, 1})}, {"b", view(data, {4, 1})}, {"c", view(data, {4})}}),
      Steps{"map add(add(i0, i0), i0)"});
  EXPECT_EQ(backend.run(array(0), "a + b", {{"a", array(1)}, {"b", ConstView(data, int32, {4, 4}, {32, 8})}}),
            Steps{"map add(i0, int64(i1))"});
}

TEST_F(Lowering, SharesCommonSubexpressions) {
  EXPECT_EQ(steps("(A * k - B) * (A.T * k - B.T).T"),
            Steps{"map multiply(subtract(multiply(i0, s0), i1), #4)"});
  EXPECT_EQ(steps("(A - B) ** 2"), Steps{"map multiply(subtract(i0, i1), #2)"});
}

TEST_F(Lowering, WorksOutNumbersOnTheHost) {
  EXPECT_EQ(steps("A * (k + 1) + 2 ** 5 - maximum(k, 7)"),
            Steps{"map subtract(add(multiply(i0, s0), c), s1)"});
  EXPECT_EQ(steps("A.imag + 5"), Steps{"map c"});
  EXPECT_EQ(memory[15], 5);
}

TEST_F(Lowering, TheValueOfAScalarNeverChangesTheProgram) {
  char const* const text = "(A.astype(int8) < k) + A ** k + where(B, j, k) + (j == B) * j";
  Steps const first = backend.run(array(0), text, {{"A", array(1)}, {"B", array(2)}, {"j", 5}, {"k", 7}});
  for (int const value : {0, 1, 2, 1000}) {
    EXPECT_EQ(backend.run(array(0), text, {{"A", array(1)}, {"B", array(2)}, {"j", value}, {"k", value}}),
              first);
  }
}

TEST_F(Lowering, AnIdentityIsACopy) {
  EXPECT_EQ(steps("(+A.T).astype(int64).real ** 1"), Steps{"copy"});
  EXPECT_EQ(backend.run(array(1), "A.T.T", {{"A", array(1)}}), Steps{});

  std::string letters = "aabbccddeeff";
  std::string out(12, '.');
  backend.run({out.data(), DType::opaque(2), {3, 2}}, "x.T",
              {{"x", ConstView(letters.data(), DType::opaque(2), {2, 3})}});
  EXPECT_EQ(out, "aaddbbeeccff");
}

TEST_F(Lowering, AReductionAtTheRootTakesNoTemporary) {
  EXPECT_EQ(steps("sum((A - B.T) ** 2)", {}), Steps{"sum-reduce multiply(subtract(i0, i1), #2)"});
  EXPECT_EQ(backend.scratch_bytes, Sizes{});
  EXPECT_EQ(steps("max(A, axis=0, keepdims=True).T", {4, 1}), Steps{"max-reduce i0"});
  EXPECT_EQ(backend.scratch_bytes, Sizes{});
  EXPECT_EQ(memory[1], 64 + 13);
}

TEST_F(Lowering, AnInnerReductionIsComputedOnce) {
  EXPECT_EQ(steps("(A - sum(A * k, 0)) * A.T.T.sum(0) - (A * k).sum(-2, keepdims=True).T"),
            (Steps{"sum-reduce multiply(i0, s0)", "sum-reduce i0",
                   "map subtract(multiply(subtract(i0, i2), i3), i1)"}));
  EXPECT_EQ(backend.scratch_bytes, (Sizes{32, 32}));
}

TEST_F(Lowering, NothingIsReducedOverAxesOfSizeOneOrZero) {
  EXPECT_EQ(backend.run(array(0, {4}), "sum(a * a, 1)", {{"a", array(1, {4, 1})}}),
            Steps{"map multiply(i0, i0)"});
  EXPECT_EQ(backend.run(array(0, {4}), "sum(e + max(A), 0)", {{"e", array(1, {0, 4})}, {"A", array(2)}}),
            Steps{"map c"});
  EXPECT_EQ(memory[3], 0);
  EXPECT_EQ(backend.run(array(0, {0}), "sum(e + max(A), 1)", {{"e", array(1, {0, 4})}, {"A", array(2)}}),
            Steps{});
}

TEST_F(Lowering, SplitsIntoTemporariesThatLieLikeTheInputsAndAreReused) {
  std::string text = "x1";
  std::vector<Operand> operands{{"x1", array(1)}};
  for (int number = 2; number <= 32; ++number) {
    operands.emplace_back("x" + std::to_string(number), array(number));
    text += " + " + operands.back().name();
  }
  EXPECT_EQ(backend.run(array(0).transposed(), text, operands).size(), 7);
  EXPECT_EQ(backend.scratch_bytes, (Sizes{128, 128}));
  LoopNest const& last = backend.nests.back();
  EXPECT_EQ(last.input(1).strides, last.input(0).strides);
  EXPECT_EQ(memory[1], 64 * (32 * 33 / 2) + 32 * 4);
}

TEST_F(Lowering, SplitsForScalarsToo) {
  std::string text = "A";
  for (int term = 1; term <= 40; ++term) text += " + k * " + std::to_string(term);
  EXPECT_EQ(steps(text).size(), 3);
  EXPECT_EQ(memory[0], 64 + 3 * (40 * 41 / 2));
}

/// Gives the steps of a program on a matrix `x` of 12 x 20, and the bytes of its temporaries.
std::string summary_of(std::string const& text) {
  std::vector<float> const x(240);
  return exec::summarize(*exec::Evaluation::of(Expression(text)), {{"x", view(x.data(), {12, 20})}}, {});
}

TEST(Movement, TakesNoPass) {
  for (auto const& [text, count] : std::initializer_list<std::pair<char const*, int>>{
           {"(x * 2).reshape(15, 16).T", 1},
           {"x.T.reshape(15, 16) + 1", 1},
           {"flip(x.reshape(3, 4, 2, 10).swapaxes(1, 2)[::2, 1, None, 1:], -1)", 1},
           {"tile(repeat(x, 3, 0), (2, 2)).diagonal()[:18]", 1},
           {"x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]", 1},
           {"a, b = split(x, 2, 1); concatenate([a - b, a + b], 1).T", 1},
           {"stack([x, -x], 2).reshape(12, 40).T[:, ::2]", 1},
           {"fftshift(x).T", 4},
           {"pad(x, 1)", 5},
           {"x.view(uint8).T", 1}}) {
    std::string const summary = summary_of(text);
    EXPECT_TRUE(summary.starts_with(fmt::format("{} step", count))) << text << "\n" << summary;
    EXPECT_EQ(summary.find("temporary"), std::string::npos) << summary;
  }
}

TEST(Fusion, SharesOneRead) {
  for (char const* const text :
       {"q = (x * 2).astype(float8_e4m3fn); q, q.T, max(abs(x))", "x + 1, flip(x).reshape(4, 60).T",
        "sum(x, 1), min(x.T, 0), any(x, 1), argmin(abs(x), 1)"}) {
    std::string const summary = summary_of(text);
    EXPECT_NE(summary.find("x is read 1.00 times"), std::string::npos) << summary;
  }
  EXPECT_NE(summary_of("mean(x, 0), std(x, 0), min(x, 0), argmax(-x, 0)").find("x is read 1.00 times"),
            std::string::npos);
  EXPECT_NE(summary_of("sum(x, 0), sum(x, 1)").find("x is read 2.00 times"), std::string::npos);
}

TEST(Search, IsHowACpuFindsTheExtremesOfAnOperand) {
  EXPECT_NE(summary_of("argmin(x.T, 1)").find("1. argmin: reads x"), std::string::npos);
}

TEST_F(Lowering, OverlapTakesTheLeastScratch) {
  View const a = array(1);
  EXPECT_EQ(backend.run(a, "a * a + B.T", {{"a", a}, {"B", array(2)}}).size(), 1);
  EXPECT_EQ(backend.run(a, "a + a.T", {{"a", a}}), (Steps{"map add(i0, i1)", "copy"}));
  EXPECT_EQ(backend.scratch_bytes, Sizes{128});
  EXPECT_EQ(backend.run(a, "a - row", {{"a", a}, {"row", array(1, {4})}}),
            (Steps{"copy", "map subtract(i0, i1)"}));
  EXPECT_EQ(backend.scratch_bytes, Sizes{32});
  EXPECT_EQ(backend.run(array(1, {4}), "sum(a, 0)", {{"a", a}}), (Steps{"sum-reduce i0", "copy"}));
  EXPECT_EQ(backend.scratch_bytes, Sizes{32});
  EXPECT_EQ(backend.run(a, "a - max(a)", {{"a", a}}), (Steps{"max-reduce i0", "map subtract(i0, i1)"}));
}

TEST_F(Lowering, AlignsElementsOnlyForABackEndThatNeedsIt) {
  auto const odd = [&](int number) {
    return View(reinterpret_cast<char*>(array(number).data()) + 1, int64, {4, 4});
  };
  std::memcpy(odd(1).data(), array(2).data(), 128);
  EXPECT_EQ(backend.run(odd(0), "-a", {{"a", odd(1)}}), Steps{"map negative(i0)"});
  backend.aligned = true;
  EXPECT_EQ(backend.run(odd(0), "a.T", {{"a", odd(1)}}), Steps{"copy"});
  EXPECT_EQ(backend.run(odd(0), "a * 2 - b", {{"a", odd(1)}, {"b", array(2)}}),
            (Steps{"copy", "map subtract(multiply(i0, c), i1)", "copy"}));
  EXPECT_EQ(std::memcmp(odd(0).data(), array(2).data(), 128), 0);
}

TEST_F(Lowering, ARepeatedAxisTakesNoRoomInATemporary) {
  backend.aligned = true;
  ConstView const wide(reinterpret_cast<char*>(array(1).data()) + 1, int64, {1000, 4}, {0, 8});
  backend.run(array(0, {}), "max(a)", {{"a", wide}});
  EXPECT_EQ(backend.scratch_bytes, Sizes{32});
}

TEST_F(Lowering, TakesTheHighestRank) {
  Dims shape;
  for (std::size_t axis = 0; axis < max_rank; ++axis) shape.push_back(axis % 21 == 0 ? 2 : 1);
  backend.run(array(0, shape), "a.T - a.sum(-64) + a.sum(0)", {{"a", array(1, shape)}});
  EXPECT_EQ(memory[1], 64 + 8);
}

TEST_F(Lowering, ChecksTheOutputBeforeAnyWork) {
  auto const refuses = [&](View const& out, std::string_view words) {
    return throws([&] { backend.run(out, "A - sum(A)", {{"A", array(1)}}); }, words);
  };
  EXPECT_TRUE(
      refuses(array(0, {1, 4, 4}),
              "evaluate: the result is int64 of shape (4, 4), but the output is int64 of shape (1, 4, 4)"));
  EXPECT_TRUE(refuses({memory.data(), uint64, {4, 4}}, "but the output is uint64"));
  EXPECT_TRUE(
      refuses(view(memory.data(), {4, 4}, Device::cuda(1)), "the output is on cuda:1, but A is on cpu"));
  EXPECT_TRUE(refuses(view(memory.data(), {4, 4}, {2, 1}), "overlaps itself"));
  EXPECT_EQ(backend.steps, Steps{});
}

}  // namespace
}  // namespace transom::test
