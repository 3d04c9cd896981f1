// Arrays in files, with a budget for only a little of them, against the same work in memory.
#include "io/disk/backend.hpp"

#include <gtest/gtest.h>

#include "exec/evaluate.hpp"
#include "io/disk/two_passes.hpp"
#include "support/random_copy.hpp"
#include "transom/copy.hpp"

namespace transom::disk {
namespace {

using test::between;
using test::one_of;
using test::Random;
using Bytes = std::vector<std::byte>;

class Files : public testing::Test {
 protected:
  std::byte* stored(Bytes const& bytes) {
    os::RandomFile const file = os::RandomFile::temporary(testing::TempDir()).from(3);
    file.write(0, bytes);
    return stored_->add(file);
  }

  Bytes loaded(void const* address, std::size_t size) {
    Bytes bytes(size);
    stored_->find(address).read(0, bytes);
    return bytes;
  }

  Backend start(std::int64_t memory) { return {stored_.emplace(), {memory, testing::TempDir()}}; }

 private:
  std::optional<StoredArrays> stored_;
};

TEST_F(Files, PermutationsInOnePassAndInTwo) {
  Random random(1);
  int in_two = 0;
  for (int trial = 0; trial < 150; ++trial) {
    DType const dtype = DType::opaque(one_of(random, {1, 2, 4, 4, 8, 12, 300, 1001}));
    Dims const shape = trial % 2 == 0
                           ? test::random_shape(random, 50'000 / dtype.size())
                           : Dims{between(random, 2, 90), between(random, 2, 2000 / dtype.size() + 2)};
    Dims const axes = trial % 2 == 0 ? test::random_order(random, shape.size()) : Dims{1, 0};
    Bytes input(ConstView(this, dtype, shape).size() * dtype.size());
    test::fill_random(input, trial);
    ConstView const permuted = ConstView(input.data(), dtype, shape).transposed(axes);
    Bytes expected(input.size());
    copy(View(expected.data(), dtype, permuted.shape()), permuted);

    std::int64_t const memory =
        std::max<std::int64_t>(std::ssize(input) / one_of(random, {1, 2, 4, 30}), 1024);
    Backend backend = start(memory);
    View const out(stored({}), dtype, permuted.shape());
    LoopNest const nest = make_copy_nest(out, ConstView(stored(input), dtype, shape).transposed(axes));
    in_two += prefers_two_passes(nest, exec::boxes_for(nest, memory / 2), memory) ? 1 : 0;
    backend.copy(nest);
    ASSERT_EQ(loaded(out.data(), input.size()), expected) << to_string(shape) << to_string(axes) << memory;
  }
  EXPECT_GT(in_two, 20);
  EXPECT_LT(in_two, 130);
}

TEST_F(Files, ExpressionsAndSums) {
  Random random(2);
  for (char const* const text :
       {"A * 3 + B.T - v", "sum(A)", "sum(A * B.T, axis=0)", "sum(A, axis=(1, 2))", "max(B, axis=1)",
        "min(A > v, axis=0)", "A - sum(A, axis=1, keepdims=True)", "sum(max(A, axis=2))", "B.T",
        "sum(A.astype(int8), axis=2)", "sum((A % 2).astype(float16), axis=0)"}) {
    for (int trial = 0; trial < 8; ++trial) {
      Dims const shape{between(random, 1, 40), between(random, 1, 20), between(random, 1, 35)};
      std::array const shapes{shape, Dims{shape[2], shape[1], shape[0]}, Dims{shape[2]}};
      Backend backend = start(one_of(random, {1 << 10, 1 << 13, 1 << 16}));
      std::array<Bytes, 3> data;
      std::vector<Operand> in_memory;
      std::vector<Operand> in_files;
      for (std::size_t index = 0; index < data.size(); ++index) {
        data[index].resize(ConstView(this, int32, shapes[index]).size() * int32.size());
        test::fill_random(data[index], random());
        std::string const name(1, "ABv"[index]);
        in_memory.emplace_back(name, ConstView(data[index].data(), int32, shapes[index]));
        bool const stays = trial % 4 == static_cast<int>(index);
        in_files.emplace_back(
            name, ConstView(stays ? data[index].data() : stored(data[index]), int32, shapes[index]));
      }
      Expression const expression(text);
      auto const [result_shape, dtype] = expression.result(in_memory);
      Bytes expected(ConstView(this, dtype, result_shape).size() * dtype.size());
      evaluate(View(expected.data(), dtype, result_shape), expression, in_memory);
      View const out(stored({}), dtype, result_shape);
      exec::evaluate_with(backend, out, expression, in_files);
      ASSERT_EQ(loaded(out.data(), expected.size()), expected) << text << " over " << to_string(shape);
    }
  }
}

TEST(Boxes, FitAndHaveLongRunsOnBothSides) {
  auto* const nowhere = reinterpret_cast<std::byte*>(std::uintptr_t{1} << 50);
  auto const transposing = [&](std::int64_t rows, std::int64_t columns) {
    return make_copy_nest(View(nowhere, float32, {columns, rows}),
                          ConstView(nowhere, float32, {rows, columns}).transposed());
  };
  constexpr std::int64_t memory = 256 << 20;
  LoopNest const skinny = transposing(500'000'003, 5);
  Grid const boxes = exec::boxes_for(skinny, memory / 2);
  EXPECT_FALSE(prefers_two_passes(skinny, boxes, memory));
  for (LoopNest::Operand const& operand : skinny.operands) {
    EXPECT_GE(exec::run_in(boxes.box, operand).bytes, exec::long_run_bytes);
    EXPECT_LE(distinct_bytes(boxes.box, operand), memory / 4);
  }
  LoopNest const square = transposing(46'341, 46'341);
  EXPECT_TRUE(prefers_two_passes(square, exec::boxes_for(square, memory / 2), memory));
}

}  // namespace
}  // namespace transom::disk
