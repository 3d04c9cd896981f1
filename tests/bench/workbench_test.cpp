#include "bench/workbench.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

#include "bench/host_loops.hpp"
#include "support/random_copy.hpp"

namespace transom::test {
namespace {

TEST(Workbench, FindsEachKindOfFault) {
  bench::Case const item{"", "", float32, {300, 200}, {1, 0}};
  bench::Workbench const workbench(Device::cpu(), item.bytes());
  bench::Contender const right = workbench.transom_contender(item);
  auto const spoiling = [&](std::size_t byte) {
    auto const run = [&](int count) {
      right.run(count);
      workbench.output()[byte] = {};
    };
    return workbench.find_fault(item, {run});
  };
  EXPECT_EQ(workbench.find_fault(item, right), std::nullopt);
  EXPECT_EQ(workbench.find_fault(item, {[](int) {}}), "element 0 of the result was never written");
  EXPECT_EQ(spoiling(item.bytes() - 1), "element 59999 of the result is wrong");
  EXPECT_EQ(spoiling(item.bytes()), "bytes past the end of the result were written");
}

TEST(HostLoops, TheReferenceInBoxesIsTheReference) {
  for (CopyProblem const& problem :
       {permutation(1, {701, 303}, {1, 0}), permutation(8, {7, 31, 3, 65}, {2, 0, 3, 1}),
        permutation(40'000, {3, 2}, {1, 0}), permutation(4, {}, {})}) {
    EXPECT_TRUE(copies_correctly(problem, bench::parallel_reference_copy));
  }
}

TEST(HostLoops, TheYardsticksCopyEveryByte) {
  std::vector<std::byte> from(3'000'001);
  bench::fill_with_finite_numbers(from.data(), from.size());
  for (auto* const plain_copy : {bench::parallel_memcpy, bench::parallel_stream_copy}) {
    std::vector<std::byte> to(from.size());
    plain_copy(to.data(), from.data(), from.size());
    EXPECT_EQ(std::memcmp(to.data(), from.data(), from.size()), 0);
  }
}

}  // namespace
}  // namespace transom::test
