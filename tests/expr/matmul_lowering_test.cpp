// Which steps a matmul becomes, and what scratch they take.
#include <gtest/gtest.h>

#include "helpers.hpp"
#include "recording_backend.hpp"

namespace transom::test {
namespace {

class MatmulLowering : public testing::Test {
 protected:
  using Names = std::vector<std::string>;
  using Bytes = std::vector<std::size_t>;

  /// Arrays with different numbers share no byte. The output is number 0.
  View array(int number, DType dtype, Dims const& shape) { return {&memory[256 * number], dtype, shape}; }

  Names steps(std::string_view text, ConstView const& a, ConstView const& b, Options const& options = {}) {
    auto const [shape, dtype] = Expression(text).result({{"A", a}, {"B", b}}, options);
    return backend.run(array(0, dtype, shape), text, {{"A", a}, {"B", b}}, options);
  }
  Names steps(std::string_view text, DType dtype = int64) {
    return steps(text, array(1, dtype, {4, 4}), array(2, dtype, {4, 4}));
  }
  Names steps(Dims const& a, Dims const& b) { return steps("A @ B", array(1, int32, a), array(2, int32, b)); }

  std::vector<std::int64_t> memory = std::vector<std::int64_t>(256 * 3);
  RecordingBackend backend;
};

TEST_F(MatmulLowering, ReadsTransposedOperandsAndWritesATransposedResultWhereTheyLie) {
  EXPECT_EQ(steps("(A.T @ B.T).T", float32), Names{"float32[4,4] @ float32[4,4]"});
  EXPECT_EQ(backend.scratch_bytes, Bytes{});
}

TEST_F(MatmulLowering, AWideningCastMakesNoTemporary) {
  EXPECT_EQ(steps("A @ B", array(1, int8, {2, 3}), array(2, uint16, {3, 5}), {.dtype = int32}),
            Names{"int8[2,3] @ uint16[3,5]"});
  EXPECT_EQ(backend.scratch_bytes, Bytes{});
  EXPECT_EQ(steps("A.astype(uint64) @ B.astype(uint64).T", int8), Names{"int8[4,4] @ int8[4,4]"});
}

TEST_F(MatmulLowering, AnyOtherCastIsAStep) {
  EXPECT_EQ(steps("A.astype(int8) @ B"), (Names{"map int8(i0)", "int8[4,4] @ int64[4,4]"}));
  EXPECT_EQ(steps("A.astype(float64) @ B", float32),
            (Names{"map float64(i0)", "map float64(i0)", "float64[4,4] @ float64[4,4]"}));
  EXPECT_EQ(steps("A @ A.T", boolean),
            (Names{"map uint8(i0)", "map uint8(i0)", "uint8[4,4] @ uint8[4,4]", "map boolean(i0)"}));
}

TEST_F(MatmulLowering, ARepeatedMatmulIsComputedOnce) {
  EXPECT_EQ(steps("A @ B - matmul(A, B).T"), (Names{"int64[4,4] @ int64[4,4]", "map subtract(i0, i1)"}));
  EXPECT_EQ(steps("(A @ B) @ (A @ B)").size(), 2);
  EXPECT_EQ(steps("A @ B - B @ A").size(), 3);
}

TEST_F(MatmulLowering, AChainTakesTurnsWithTwoTemporaries) {
  EXPECT_EQ(steps("(A + B.T) @ A @ B @ A @ B").size(), 5);
  EXPECT_EQ(backend.scratch_bytes, (Bytes{128, 128}));
}

TEST_F(MatmulLowering, AStackTimesOneMatrixIsOneMatmul) {
  EXPECT_EQ(steps({2, 3, 4, 5}, {5, 6}), Names{"int32[24,5] @ int32[5,6]"});
  EXPECT_EQ(steps({2, 3, 4, 5}, {2, 1, 5, 6}), Names{"2 of int32[12,5] @ int32[5,6]"});
  EXPECT_EQ(steps({2, 3, 4, 5}, {2, 3, 5, 6}), Names{"6 of int32[4,5] @ int32[5,6]"});
  EXPECT_EQ(steps({4, 5}, {3, 5, 6}), Names{"3 of int32[4,5] @ int32[5,6]"});
}

TEST_F(MatmulLowering, NoTermsOrOneNeedNoSum) {
  EXPECT_EQ(steps({2, 0}, {0, 3}), Names{"map c"});
  EXPECT_EQ(steps({2, 1}, {1, 3}), Names{"map multiply(i0, i1)"});
  EXPECT_EQ(steps({0, 4}, {4, 3}), Names{});
}

TEST_F(MatmulLowering, OnlyFloatsNeedALayoutThatBlasTakes) {
  for (DType const dtype : {int32, float32}) {
    ConstView const every_other(&memory[256], dtype, {4, 4}, {32, 8});
    EXPECT_EQ(steps("A @ B", every_other, array(2, dtype, {4, 4})).size(), dtype == int32 ? 1 : 2);
  }
}

TEST_F(MatmulLowering, AnOutputOverAnInputIsWrittenLast) {
  EXPECT_EQ(steps("A @ B", array(0, int64, {4, 4}), array(2, int64, {4, 4})),
            (Names{"int64[4,4] @ int64[4,4]", "copy"}));
}

TEST_F(MatmulLowering, AMistakeIsShownAtItsOperator) {
  EXPECT_EQ(
      refusal("2 * A @ A", {{"A", array(1, int8, {2, 3})}}),
      with_carets("evaluate",
                  "shapes (2, 3) and (2, 3) cannot be multiplied as matrices: the first has 3 columns, but "
                  "the second has 2 rows",
                  "2 * A @ A", "      ^"));
}

}  // namespace
}  // namespace transom::test
