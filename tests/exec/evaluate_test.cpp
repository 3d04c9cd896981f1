// The public `evaluate` and `sum`, on the CPU and on a GPU.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <numeric>
#include <thread>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "support/on_device.hpp"
#include "support/throws.hpp"
#include "transom/transom.hpp"

namespace transom::test {
namespace {

using Integers = std::vector<std::int64_t>;

/// Gives odd addresses, and refuses after so many requests.
class AwkwardAllocator final : public Allocator {
 public:
  explicit AwkwardAllocator(int requests) : requests_left_(requests) {}
  ~AwkwardAllocator() override { EXPECT_TRUE(blocks_.empty()); }

  void* allocate(std::size_t bytes, Device device, void* /*stream*/) override {
    if (requests_left_-- <= 0) return nullptr;
    device::Buffer block(bytes + 1, device);
    void* const memory = block.data() + 1;
    blocks_.emplace(memory, std::move(block));
    return memory;
  }
  void deallocate(void* memory, std::size_t bytes, Device /*device*/, void* /*stream*/) noexcept override {
    EXPECT_EQ(blocks_.at(memory).size(), bytes + 1);
    blocks_.erase(memory);
  }

 private:
  int requests_left_;
  std::map<void*, device::Buffer> blocks_;
};

class Evaluate : public OnDevice {
 protected:
  template <class T = std::int64_t>
  View array(Dims const& shape, std::vector<T> const& values) {
    std::byte* const data = buffers_.emplace_back(values.size() * sizeof(T), device()).data();
    device::upload(data, values.data(), values.size() * sizeof(T), device());
    return {data, dtype_of<T>(), shape, device()};
  }

  /// 0, 1, 2 and so on.
  template <class T = std::int64_t>
  View counting(Dims const& shape) {
    std::vector<T> values(std::reduce(shape.begin(), shape.end(), 1L, std::multiplies()));
    std::iota(values.begin(), values.end(), T{});
    return array(shape, values);
  }

  template <class T = std::int64_t>
  [[nodiscard]] std::vector<T> read(View const& dense) const {
    std::vector<T> values(dense.size());
    device::download(values.data(), dense.data(), values.size() * sizeof(T), device());
    return values;
  }

 private:
  std::deque<device::Buffer> buffers_;
};

TEST_P(Evaluate, GivesTheTextbookExample) {
  View const a = array({3, 4}, {6, 18, -9, 9, -5, 13, 16, -8, -6, 3, -7, -10});
  View const b = array({4, 3}, {-3, 8, 10, -3, -9, 13, 13, -2, 10, 14, 16, 19});
  View const c = counting({3, 4});
  AwkwardAllocator none(0);
  evaluate(c, Expression("(A + B.T) * (B.T - A)"), {{"A", a}, {"B", b}}, {.allocator = &none});
  EXPECT_EQ(read(c), (Integers{-27, -315, 88, 115, 39, -88, -252, 192, 64, 160, 51, 261}));
}

TEST_P(Evaluate, TakesEveryKindOfScalar) {
  using Complex = std::complex<float>;
  View const out = array({2}, std::vector<Complex>(2));
  std::vector<Operand> const operands{
      {"A", counting<float>({2})}, {"t", true},  {"i", -2}, {"u", 10U}, {"x", 0.5F},
      {"z", Complex(0, 3)},        {"unused", 0}};
  evaluate(out, Expression("A * t + i + u + x + z"), operands);
  EXPECT_EQ(read<Complex>(out), (std::vector<Complex>{{8.5F, 3}, {9.5F, 3}}));
}

TEST_P(Evaluate, ReadsEveryInputBeforeItWrites) {
  for (int const n : {2, 91, 512}) {
    View const a = counting({n, n});
    evaluate(a, Expression("a + a.T"), {{"a", a}});
    Integers expected(n * n);
    for (int at = 0; at < n * n; ++at) expected[at] = at + at % n * n + at / n;
    EXPECT_EQ(read(a), expected) << n;
  }
}

TEST_P(Evaluate, TakesMisalignedElements) {
  View const bytes = array({17}, std::vector<std::uint8_t>(17, 1));
  View const odd(static_cast<std::byte*>(bytes.data()) + 1, int32, {4}, device());
  evaluate(odd, Expression("a * 3"), {{"a", odd}});
  std::vector<std::uint8_t> expected(17, 3);
  expected[0] = 1;
  EXPECT_EQ(read<std::uint8_t>(bytes), expected);
}

TEST_P(Evaluate, LeavesTheOutputAloneIfAnyScratchIsRefused) {
  View const a = counting({3, 3});
  Integers const before = read(a);
  Expression const f("a.T - sum(a, axis=0) + max(a)");
  auto const attempt = [&](int requests) {
    AwkwardAllocator allocator(requests);
    evaluate(a, f, {{"a", a}}, {.allocator = &allocator});
  };
  int requests = 0;
  for (; throws([&] { attempt(requests); }, "the allocator refused", ErrorCode::out_of_memory); ++requests) {
    ASSERT_EQ(read(a), before);
  }
  EXPECT_GE(requests, 1);
  EXPECT_EQ(read(a), (Integers{-1, -1, -1, 0, 0, 0, 1, 1, 1}));
}

TEST_P(Evaluate, SharesAnExpressionBetweenThreads) {
  Expression const f("sum(A * k, axis=0)");
  View const a = counting({2, 2});
  std::array<std::jthread, 4> threads;
  for (int k = 0; k < 4; ++k) {
    threads[k] = std::jthread([&, k, out = counting({2})] {
      for (int round = 0; round < 50; ++round) evaluate(out, f, {{"A", a}, {"k", k}});
      EXPECT_EQ(read(out), (Integers{2L * k, 4L * k}));
    });
  }
}

TEST_P(Evaluate, SumsOverAnyAxes) {
  View const in = counting<std::int8_t>({2, 3, 2});
  auto const summed = [&](Dims const& shape, Axes const& axes) {
    View const out = counting(shape);
    sum(out, in, axes);
    return read(out);
  };
  EXPECT_EQ(summed({}, Axes::all()), Integers{66});
  EXPECT_EQ(summed({1, 1, 1}, Axes::all()), Integers{66});
  EXPECT_EQ(summed({3}, {0, -1}), (Integers{14, 22, 30}));
  EXPECT_EQ(summed({2, 1, 2}, {1}), (Integers{6, 9, 24, 27}));
  EXPECT_EQ(summed({2, 2}, 1), (Integers{6, 9, 24, 27}));
  EXPECT_EQ(summed({3}, std::vector{0, 2}), (Integers{14, 22, 30}));
  EXPECT_EQ(summed({3}, Dims{0, 2}), (Integers{14, 22, 30}));
  EXPECT_EQ(summed({2, 3, 2}, {}), read(counting({12})));
}

TEST_P(Evaluate, SumsInTheDtypeOption) {
  View const out = counting<float>({});
  sum(out, array<std::int8_t>({3}, {100, 100, 100}), Axes::all(), {.dtype = float32});
  EXPECT_EQ(read<float>(out), std::vector{300.0F});
}

TEST_P(Evaluate, SumsNothingToZero) {
  View const out = array({2}, {7, 7});
  sum(out, View(nullptr, int32, {0, 2}, device()), {0});
  EXPECT_EQ(read(out), (Integers{0, 0}));
}

TEST_P(Evaluate, SumsLongColumnsOfFloatsAccurately) {
  View const ones = array({20'000'000, 2}, std::vector(40'000'000, 1.0F));
  View const out = counting<float>({2});
  sum(out, ones, {0});
  EXPECT_EQ(read<float>(out), (std::vector{2e7F, 2e7F}));
}

TEST_P(Evaluate, NamesSumInItsErrors) {
  View const in = counting<std::int32_t>({2, 3});
  EXPECT_TRUE(throws([&] { sum(counting({3}), in, {2}); }, "sum: axis 2 is out of range for shape (2, 3)"));
  EXPECT_TRUE(throws([&] { sum(counting<std::int32_t>({3}), in, {0}); },
                     "sum: the result is int64 of shape (3,), but the output is int32 of shape (3,)"));
}

INSTANTIATE_TEST_SUITE_P(On, Evaluate, testing::Values("cpu", "gpu"), device_name);

TEST(EvaluateErrors, AnAbsentDeviceIsAnErrorEvenForAnEmptyArray) {
  float number = 0;
  for (int const size : {0, 1}) {
    View const a = view(&number, {size}, Device::cuda(999));
    EXPECT_TRUE(throws([&] { evaluate(a, Expression("-a"), {{"a", a}}); }, "cuda:999",
                       ErrorCode::device_unavailable));
  }
  View const unknown = view(&number, {}, Device(static_cast<Device::Kind>(9), 0));
  EXPECT_TRUE(throws([&] { sum(unknown, unknown); }, "unknown kind 9"));
}

}  // namespace
}  // namespace transom::test
