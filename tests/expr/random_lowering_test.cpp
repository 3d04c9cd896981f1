// Random expressions over views of one buffer, written into that buffer, against doing one operation at a
// time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "helpers.hpp"
#include "recording_backend.hpp"
#include "reference/backend.hpp"

namespace transom::test {
namespace {

/// A subexpression, with its value as a dense array.
struct Known {
  std::string text;
  Dims shape;
  std::vector<std::int64_t> values;

  [[nodiscard]] ConstView dense() const { return view(values.data(), shape); }
};

class RandomExpression {
 public:
  explicit RandomExpression(unsigned seed) : random_(seed) {
    std::ranges::generate(memory_, [&] { return static_cast<std::byte>(random_()); });
    for (int count = 1 + below(12); count > 0; --count) {
      Dims shape;
      for (int rank = below(4); rank > 0; --rank) shape.push_back(below(4) == 0 ? 1 : extent);
      operands.emplace_back("x" + std::to_string(count), somewhere(shape));
    }
    operands.emplace_back("k", below(100));
  }

  /// Permuted, flipped, now and then misaligned, and likely to overlap another.
  View somewhere(Dims const& shape) {
    Dims strides = shape;
    std::int64_t stride = 8;
    std::int64_t offset = 8 * below(40) + (below(5) == 0 ? 3 : 0);
    for (std::int64_t const axis : shuffled_axes(shape.size())) {
      strides[axis] = below(4) == 0 ? -stride : stride;
      if (strides[axis] < 0) offset += (shape[axis] - 1) * stride;
      stride *= shape[axis];
    }
    return {&memory_[offset], int64, shape, strides};
  }

  Known make(int depth) {
    if (depth == 0) {
      Operand const& operand = operands[below(static_cast<int>(operands.size()) - 1)];
      return permuted(operand.name(), *operand.view());
    }
    Known const a = make(depth - 1);
    switch (below(8)) {
      case 0:
        return permuted(a.text, a.dense());
      case 1:
        return applied(a, "*(k+" + std::to_string(below(50)) + ")");
      case 2: {
        Dims const axes = shuffled_axes(a.shape.size());
        std::string const some =
            to_string(Dims(axes.begin(), axes.begin() + std::min<std::size_t>(axes.size(), 1 + below(2))));
        return applied(
            a, (below(2) == 0 ? ".sum(" : ".max(") + some + ",keepdims=" + std::to_string(below(2)) + ")");
      }
      default: {
        Known const b = below(8) == 0 ? a : make(depth - 1);
        std::string const op(1, "+-^"[below(3)]);
        return computed("(" + a.text + op + b.text + ")", "a" + op + "b",
                        {{"a", a.dense()}, {"b", b.dense()}});
      }
    }
  }

  std::vector<Operand> operands;

 private:
  static constexpr int extent = 3;

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Dims shuffled_axes(std::size_t rank) {
    Dims axes;
    while (axes.size() < rank) axes.push_back(std::ssize(axes));
    std::ranges::shuffle(axes, random_);
    return axes;
  }

  Known permuted(std::string const& text, ConstView const& in) {
    Dims const axes = shuffled_axes(in.rank());
    ConstView const moved = in.transposed(axes);
    Known result{text + ".transpose(" + to_string(axes) + ")", moved.shape(),
                 std::vector<std::int64_t>(in.size())};
    reference::copy(view(result.values.data(), result.shape), moved);
    return result;
  }

  [[nodiscard]] Known applied(Known const& a, std::string const& suffix) const {
    return computed("(" + a.text + suffix + ")", "a" + suffix, {{"a", a.dense()}, operands.back()});
  }

  static Known computed(std::string text, std::string const& operation, Operands given) {
    return {std::move(text), Expression(operation).result(given).shape,
            values_of<std::int64_t>(operation, given)};
  }

  std::mt19937 random_;
  alignas(8) std::array<std::byte, 8 * (41 + extent * extent * extent)> memory_{};
};

TEST(RandomLowering, EqualsOneOperationAtATime) {
  std::size_t most_steps = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    RandomExpression random(seed);
    Known const expected = random.make(static_cast<int>(seed % 8));
    View const out = random.somewhere(expected.shape);
    RecordingBackend backend;
    backend.aligned = seed % 3 == 0;
    most_steps = std::max(most_steps, backend.run(out, expected.text, random.operands).size());
    std::vector<std::int64_t> actual(expected.values.size());
    reference::copy(view(actual.data(), expected.shape), out);
    ASSERT_EQ(actual, expected.values) << "seed " << seed << ": " << expected.text;
  }
  EXPECT_GT(most_steps, 20);
}

}  // namespace
}  // namespace transom::test
