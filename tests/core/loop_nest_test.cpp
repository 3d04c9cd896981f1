#include "core/loop_nest.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/random_copy.hpp"

namespace transom::test {
namespace {

std::array<float, 120> out_data{};
std::array<float, 120> in_data{};

using Addresses = std::vector<std::byte const*>;

/// For each index, the address in every operand; sorted, since a nest may go in any order.
std::vector<Addresses> visits(Dims const& extents, std::vector<LoopNest::Operand> const& operands) {
  std::vector<Addresses> all(1);
  for (auto const& operand : operands) all[0].push_back(operand.data);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::size_t const before = all.size();
    for (std::size_t at = before; at < before * extents[axis]; ++at) {
      Addresses next = all[at - before];
      for (std::size_t k = 0; k < operands.size(); ++k) next[k] += operands[k].strides[axis];
      all.push_back(next);
    }
  }
  std::ranges::sort(all);
  return all;
}

TEST(LoopNest, AxesThatStayTogetherBecomeOne) {
  LoopNest const nest = make_copy_nest(view(out_data.data(), {5, 1, 2, 3}),
                                       view(in_data.data(), {2, 3, 1, 5}).transposed({3, 2, 0, 1}));
  EXPECT_EQ(nest.extents, (Dims{6, 5}));
  EXPECT_EQ(nest.output().strides, (Dims{4, 24}));
  EXPECT_EQ(nest.input().strides, (Dims{20, 4}));
}

TEST(LoopNest, ACopyFoldsALastAxisThatStaysLastIntoTheElement) {
  LoopNest const nest =
      make_copy_nest(view(out_data.data(), {5, 4, 3}), view(in_data.data(), {4, 5, 3}).transposed({1, 0, 2}));
  EXPECT_EQ(nest.extents, (Dims{4, 5}));
  EXPECT_EQ(nest.output().element_size, 12);
  EXPECT_EQ(nest.input().element_size, 12);
}

TEST(LoopNest, ReversingBothSidesLeavesAMemcpy) {
  LoopNest const nest =
      make_copy_nest(view(&out_data[11], {3, 4}, {-4, -1}), view(&in_data[11], {3, 4}, {-4, -1}));
  EXPECT_EQ(nest.rank(), 0U);
  EXPECT_EQ(nest.output().element_size, 48);
  EXPECT_EQ(static_cast<void*>(nest.input().data), in_data.data());
}

TEST(LoopNest, AxesMergeOnlyIfTheyDoInEveryOperand) {
  std::array<short, 4> const row{};
  std::array<ConstView, 2> const inputs{view(in_data.data(), {2, 3, 4}), view(row.data(), {4})};
  LoopNest const nest = make_loop_nest(view(out_data.data(), {2, 3, 4}), inputs);
  EXPECT_EQ(nest.extents, (Dims{4, 6}));
  EXPECT_EQ(nest.input(0).strides, (Dims{4, 16}));
  EXPECT_EQ(nest.input(1).strides, (Dims{2, 0}));
  EXPECT_EQ(nest.input(1).element_size, 2);
}

TEST(LoopNest, DescribesAnOperandsBytes) {
  LoopNest::Operand const operand{nullptr, 4, {0, -40, 4}};
  ByteRange const range = byte_range({7, 3, 5}, operand);
  EXPECT_EQ(range.begin, -80);
  EXPECT_EQ(range.end, 20);
  EXPECT_EQ(axes_by_stride(operand), (Dims{2, 1, 0}));
}

TEST(LoopNest, VisitsWhatTheViewsOfSeveralOperandsDo) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    CopyProblem const problem = random_copy(random, 600);
    std::vector<std::byte> out_bytes(problem.out.bytes);
    std::vector<std::byte> const in_bytes(problem.in.bytes);
    View const out = problem.out_view(out_bytes.data());
    std::vector<std::byte> const dense(out.size());
    std::array<ConstView, 3> const inputs{problem.in_view(in_bytes.data()), out,
                                          view(dense.data(), out.shape())};

    std::vector<LoopNest::Operand> plain{{static_cast<std::byte*>(out.data()), 0, out.byte_strides()}};
    for (ConstView const& in : inputs) {
      plain.push_back({static_cast<std::byte*>(const_cast<void*>(in.data())), 0, in.byte_strides()});
    }
    LoopNest const nest = make_loop_nest(out, inputs);
    ASSERT_TRUE(visits(nest.extents, nest.operands) == visits(out.shape(), plain)) << to_string(problem);
    ASSERT_TRUE(std::ranges::is_sorted(nest.output().strides));
    ASSERT_TRUE(nest.rank() == 0 || (nest.output().strides[0] > 0 && std::ranges::min(nest.extents) > 1));
  }
}

}  // namespace
}  // namespace transom::test
