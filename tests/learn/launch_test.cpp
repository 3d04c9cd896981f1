// The emulator has to catch the mistakes for which it is trusted.
#include <gtest/gtest.h>

#include <stdexcept>
#include <vector>

#include "learn/emulator/platform.hpp"

namespace transom::emulator {
namespace {

std::vector<char> reverse_through_shared(bool with_barrier) {
  std::vector<char> result(64);
  launch({.blocks = 1, .threads = 64, .shared_bytes = 64}, 1, [&](char* shared) {
    shared[current_thread()] = static_cast<char>(current_thread());
    if (with_barrier) barrier();
    result[63 - current_thread()] = shared[63 - current_thread()];
  });
  return result;
}

TEST(Emulator, AMissingBarrierGivesAWrongResult) {
  std::vector<char> const right = reverse_through_shared(true);
  for (int at = 0; at < 64; ++at) EXPECT_EQ(right[at], at);
  EXPECT_NE(reverse_through_shared(false), right);
}

TEST(Emulator, RefusesABarrierThatSomeThreadsSkip) {
  auto const kernel = [](char* /*shared*/) {
    if (current_thread() != 3) barrier();
  };
  EXPECT_THROW(launch({.blocks = 1, .threads = 8, .shared_bytes = 0}, 1, kernel), std::logic_error);
}

TEST(Emulator, ShufflesExchangeValuesAndAreNoBarrier) {
  std::vector<unsigned> sums(64);
  int finished = 0;
  int overtaken = 0;
  launch({.blocks = 1, .threads = 64, .shared_bytes = 0}, 1, [&](char* /*shared*/) {
    overtaken += finished > 0 ? 1 : 0;
    unsigned sum = current_thread();
    for (unsigned bit = 1; bit < 32; bit *= 2) sum += kernels::shuffle_xor(sum, bit);
    sums[current_thread()] = sum;
    ++finished;
  });
  for (int at = 0; at < 64; ++at) EXPECT_EQ(sums[at], at < 32 ? 496U : 496U + 32 * 32);
  EXPECT_EQ(overtaken, 32);
}

TEST(Emulator, RefusesAShuffleThatSomeThreadsSkip) {
  auto const kernel = [](char* /*shared*/) {
    if (current_thread() != 3) kernels::shuffle_xor(0, 1);
  };
  EXPECT_THROW(launch({.blocks = 1, .threads = 8, .shared_bytes = 0}, 1, kernel), std::logic_error);
}

TEST(Emulator, RefusesAMisalignedAccess) {
  auto const kernel = [](char* shared) { kernels::store(shared + 4, {}, 16); };
  EXPECT_THROW(launch({.blocks = 1, .threads = 1, .shared_bytes = 32}, 1, kernel), std::logic_error);
}

}  // namespace
}  // namespace transom::emulator
