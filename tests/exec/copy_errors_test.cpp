#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "support/throws.hpp"
#include "transom/transom.hpp"

namespace transom::test {
namespace {

/// No error may leave a trace in the output.
class CopyErrors : public testing::Test {
 protected:
  void SetUp() override { std::iota(numbers_.begin(), numbers_.end(), 1.0F); }
  void TearDown() override {
    for (std::size_t at = 0; at < numbers_.size(); ++at) ASSERT_EQ(numbers_[at], static_cast<float>(at + 1));
  }

  float* out() { return numbers_.data(); }
  float* in() { return &numbers_[32]; }

  static testing::AssertionResult refuses(View const& out, ConstView const& in, std::string_view words,
                                          Options const& options = {}) {
    return throws([&] { copy(out, in, options); }, words);
  }

 private:
  std::array<float, 64> numbers_{};
};

TEST_F(CopyErrors, NeverCasts) {
  EXPECT_TRUE(
      refuses(view(out(), {4}), {in(), int32, {4}}, "copy: the output is float32 but the input is int32"));
  EXPECT_TRUE(refuses(view(out(), {0}), {in(), DType::opaque(4), {0}}, "the input is opaque4"));
  EXPECT_TRUE(
      refuses(view(out(), {4}), view(in(), {4}), "copy: the dtype option is float64", {.dtype = float64}));
  EXPECT_NO_THROW(copy(view(out(), {4}), view(out(), {4}), {.dtype = float32}));
}

TEST_F(CopyErrors, ShapesMustBroadcast) {
  EXPECT_TRUE(refuses(view(out(), {2, 3}), view(in(), {3, 2}),
                      "copy: an input of shape (3, 2) does not broadcast to the output's shape (2, 3)"));
  EXPECT_TRUE(refuses(view(out(), {1, 3}), view(in(), {2, 3}), "does not broadcast"));
  EXPECT_TRUE(refuses(view(out(), {3}), view(in(), {2, 3}), "does not broadcast"));
  EXPECT_TRUE(refuses(view(out(), {0}), view(in(), {2}), "does not broadcast"));
  EXPECT_TRUE(refuses(view(out(), {1}), view(in(), {0}), "does not broadcast"));
}

TEST_F(CopyErrors, OperandsShareOneRealDevice) {
  EXPECT_TRUE(refuses(view(out(), {4}), view(in(), {4}, Device::cuda(1)),
                      "copy: the output is on cpu, but the input is on cuda:1"));
  Device const second_cpu(Device::Kind::cpu, 1);
  EXPECT_TRUE(refuses(view(out(), {4}, second_cpu), view(in(), {4}, second_cpu), "device 0, not 1"));
  Device const unknown(static_cast<Device::Kind>(9), 0);
  EXPECT_TRUE(refuses(view(out(), {4}, unknown), view(in(), {4}, unknown), "unknown kind 9"));
}

TEST_F(CopyErrors, AnAbsentDeviceIsAnErrorEvenForAnEmptyArray) {
  for (Device const absent : {Device::cuda(999), Device::cuda(-1), Device::hip(999)}) {
    for (int const size : {0, 4}) {
      EXPECT_TRUE(throws([&] { copy(view(out(), {size}, absent), view(in(), {size}, absent)); },
                         to_string(absent), ErrorCode::device_unavailable));
    }
  }
}

TEST_F(CopyErrors, AnOutputMayNotOverlapItself) {
  EXPECT_TRUE(refuses(view(out(), {2, 3}, {0, 1}), view(in(), {2, 3}),
                      "copy: the output, float32 of shape (2, 3) with byte strides (0, 4), overlaps itself"));
  EXPECT_TRUE(refuses(view(out(), {4, 3}, {2, 3}), view(in(), {4, 3}), "overlaps itself"));
  EXPECT_TRUE(refuses({out(), float32, {2}, {3}}, view(in(), {2}), "overlaps itself"));
  EXPECT_TRUE(refuses(view(out(), {2}, {0}), view(out(), {2}, {0}), "overlaps itself"));
}

TEST_F(CopyErrors, AnAllocatorMayRefuse) {
  struct Refusing final : Allocator {
    void* allocate(std::size_t, Device, void*) override { return nullptr; }
    void deallocate(void*, std::size_t, Device, void*) noexcept override { ADD_FAILURE(); }
  } allocator;
  View const square = view(out(), {4, 4});
  EXPECT_TRUE(throws([&] { copy(square, square.transposed(), {.allocator = &allocator}); }, "64 bytes",
                     ErrorCode::out_of_memory));
}

}  // namespace
}  // namespace transom::test
