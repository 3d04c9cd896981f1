#include "bench/workbench.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "bench/host_loops.hpp"
#include "core/dtypes.hpp"
#include "reference/estimate.hpp"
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

TEST(Workbench, HoldsTransomToTheReferenceAndAPeerOnlyCloseToIt) {
  bench::ExpressionCase const item("", "", "A - B.T", {{"A", float32, {30, 20}}, {"B", float32, {20, 30}}});
  bench::Workbench const workbench(Device::cpu(), item.buffer_bytes());
  workbench.load(item);
  bench::Contender const right = workbench.transom_contender(item);
  auto const erring_by = [&](float error) {
    return bench::Contender{[&, error](int count) {
      right.run(count);
      reinterpret_cast<float*>(workbench.output())[41] += error;
    }};
  };
  EXPECT_EQ(workbench.find_fault(item, right), std::nullopt);
  EXPECT_TRUE(workbench.find_fault(item, erring_by(1e-6F)).value_or("").starts_with("element (2, 1) is "));
  EXPECT_EQ(workbench.find_library_fault(item, erring_by(1e-6F)), std::nullopt);
  EXPECT_NE(workbench.find_library_fault(item, erring_by(1e-2F)), std::nullopt);
  EXPECT_NE(workbench.find_library_fault(item, erring_by(NAN)), std::nullopt);
  EXPECT_NE(workbench.find_library_fault(item, {[](int) {}}), std::nullopt);
}

TEST(HostLoops, FloatOperandsHaveEitherSignAndAModestSize) {
  for (DType const dtype : {float16, bfloat16, float32, float64, complex64, complex128}) {
    std::vector<std::byte> data(1000 * dtype.size());
    bench::fill_with_operands(data.data(), data.size(), dtype, 1);
    int negative = 0;
    for (std::size_t at = 0; at < data.size(); at += dtype.size()) {
      expr::Value value{};
      std::memcpy(&value, &data[at], dtype.size());
      double const number = reference::to_number(*to_type(dtype), value).real();
      ASSERT_TRUE(std::abs(number) >= 0.125 && std::abs(number) < 0.5) << to_string(dtype) << ' ' << number;
      negative += number < 0;
    }
    EXPECT_NEAR(negative, 500, 100);
  }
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
