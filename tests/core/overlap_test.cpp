#include "core/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/random_copy.hpp"

namespace transom::test {
namespace {

constexpr std::int64_t middle = 1024;
std::array<std::byte, 2 * middle> memory{};

/// The offset in `memory` of each byte of each element, in order.
std::vector<std::int64_t> bytes_of(Dims const& extents, LoopNest::Operand const& operand) {
  std::vector<std::int64_t> bytes(operand.element_size);
  for (std::int64_t at = 0; at < operand.element_size; ++at) bytes[at] = operand.data - memory.data() + at;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::size_t const before = bytes.size();
    for (std::size_t at = before; at < before * extents[axis]; ++at) {
      bytes.push_back(bytes[at - before] + operand.strides[axis]);
    }
  }
  std::ranges::sort(bytes);
  return bytes;
}

Dims random_extents(Random& random) {
  Dims extents;
  for (std::int64_t rank = between(random, 0, 4); rank > 0; --rank) extents.push_back(between(random, 1, 4));
  return extents;
}

LoopNest::Operand random_operand(Random& random, std::size_t rank) {
  LoopNest::Operand operand{&memory[middle + between(random, -20, 20)], between(random, 1, 4), {}};
  std::int64_t const unit = between(random, 1, 8);
  while (operand.strides.size() < rank) operand.strides.push_back(unit * between(random, -9, 9));
  return operand;
}

/// No memory is behind these operands, which is why they can be so large.
LoopNest::Operand floats_at(std::uintptr_t offset, Dims const& strides) {
  return {reinterpret_cast<std::byte*>((std::uintptr_t{1} << 44) + 4 * offset), 4,
          to_byte_strides(strides, float32)};
}

TEST(Overlap, BetweenOperandsAgreesWithBruteForce) {
  Random random(1);
  constexpr int trials = 10'000;
  int sharing = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Dims const extents = random_extents(random);
    LoopNest::Operand const a = random_operand(random, extents.size());
    LoopNest::Operand const b = random_operand(random, extents.size());
    auto const in_a = [bytes = bytes_of(extents, a)](auto at) {
      return std::ranges::binary_search(bytes, at);
    };
    bool const apart = std::ranges::none_of(bytes_of(extents, b), in_a);
    sharing += apart ? 0 : 1;
    ASSERT_EQ(overlap_between(extents, a, b), apart ? Overlap::none : Overlap::some) << "trial " << trial;
  }
  EXPECT_NEAR(sharing, trials * 0.5, trials * 0.3);
}

TEST(Overlap, WithinAnOutputAgreesWithBruteForce) {
  Random random(2);
  constexpr int trials = 10'000;
  int sharing = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Dims const extents = random_extents(random);
    LoopNest::Operand const out = random_operand(random, extents.size());
    auto const bytes = bytes_of(extents, out);
    bool const apart = std::ranges::adjacent_find(bytes) == bytes.end();
    sharing += apart ? 0 : 1;
    LoopNest const nest =
        make_loop_nest({out.data, DType::opaque(out.element_size), extents, out.strides}, {});
    ASSERT_EQ(output_self_overlap(nest), apart ? Overlap::none : Overlap::some) << "trial " << trial;
  }
  EXPECT_NEAR(sharing, trials * 0.5, trials * 0.3);
}

TEST(Overlap, SlicesOfAHugeMatrixAreSettledInAFewSteps) {
  constexpr std::int64_t n = 100'000;
  constexpr std::int64_t steps = 20;
  for (std::int64_t const pitch : {2 * n, 2 * n + 1}) {
    auto const left = floats_at(0, {pitch, 1});
    EXPECT_EQ(overlap_between({n, n}, left, floats_at(n, {1, pitch}), steps), Overlap::none);
    EXPECT_EQ(overlap_between({n, n}, left, floats_at(n - 1, {1, pitch}), steps), Overlap::some);
    auto const even = floats_at(0, {pitch, 2});
    EXPECT_EQ(overlap_between({n, n}, even, floats_at(1, {2, pitch}), steps), Overlap::none);
    EXPECT_EQ(overlap_between({n, n}, even, floats_at(2, {2, pitch}), steps), Overlap::some);
  }
}

TEST(Overlap, SaysSoWhenItRunsOutOfSteps) {
  LoopNest const nest{{1000, 1000}, {floats_at(0, {1000, 1001})}};
  EXPECT_EQ(output_self_overlap(nest), Overlap::none);
  EXPECT_EQ(output_self_overlap(nest, 10), Overlap::undecided);
}

}  // namespace
}  // namespace transom::test
