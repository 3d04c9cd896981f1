#include "arch/bank_conflicts.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

namespace transom::arch {
namespace {

int cycles_at_stride(unsigned stride_bytes, int access_bytes) {
  std::array<unsigned, 32> addresses{};
  for (unsigned lane = 0; lane < addresses.size(); ++lane) addresses[lane] = lane * stride_bytes;
  return shared_memory_cycles(addresses, access_bytes);
}

TEST(BankConflicts, AStrideOfWordsConflictsByItsCommonFactorWithTheBanks) {
  for (unsigned stride = 1; stride <= 66; ++stride)
    EXPECT_EQ(cycles_at_stride(4 * stride, 4), std::gcd(stride, 32));
}

TEST(BankConflicts, LanesShareAWord) {
  EXPECT_EQ(cycles_at_stride(0, 4), 1);
  EXPECT_EQ(cycles_at_stride(1, 1), 1);
}

TEST(BankConflicts, WideAccessesAreServedInGroups) {
  EXPECT_EQ(cycles_at_stride(16, 16), 4);
  EXPECT_EQ(cycles_at_stride(128, 16), 32);
  EXPECT_EQ(cycles_at_stride(8, 8), 2);
}

}  // namespace
}  // namespace transom::arch
