// What expressions ask of the driver.
#include <gtest/gtest.h>

#include <array>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "transom/expression.hpp"
#include "transom/matmul.hpp"

namespace transom::test {
namespace {

class Programs : public WithMockDriverAndNvrtc {
 protected:
  View floats(Dims const& shape) {
    std::size_t count = 1;
    for (std::int64_t const extent : shape) count *= extent;
    return {buffers_.emplace_back(count * sizeof(float), Device::cuda(0)).data(), float32, shape,
            Device::cuda(0)};
  }

 private:
  std::vector<device::Buffer> buffers_;
};

TEST_F(Programs, AScalarOrAnAddressChangesWithoutANewKernel) {
  Expression const scale("k * A.T + 12345");
  for (double const k : {0.0, 1.0, 2.5})
    evaluate(floats({500, 400}), scale, {{"A", floats({400, 500})}, {"k", k}});
  EXPECT_EQ(mock->loads, 1);
  EXPECT_EQ(mock->launches, 3);
}

TEST_F(Programs, WithoutABlasFloatsAreMultipliedByOurOwnKernel) {
  ScopedVariable const no_blas("TRANSOM_CUBLAS", "none");
  matmul(floats({70, 90}), floats({70, 30}), floats({30, 90}));
  EXPECT_EQ(mock->launches, 1);
}

TEST_F(Programs, AMatmulsOptionsAndForcedPathAreChecked) {
  View const out = floats({4, 4});
  View const in = floats({4, 4});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "only host operands move",
                         [&] { matmul(out, in, in, {.device = Device::cpu()}); }));
  std::array<float, 8> host{};
  View const square = view(host.data(), {2, 2});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "a memory limit of 1000 bytes is too small", [&] {
    matmul(view(&host[4], {2, 2}), square, square, {.device = Device::cuda(0), .memory = 1000});
  }));
  ScopedVariable const path("TRANSOM_GPU_PRODUCT", "fastest");
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "not wgmma, mma or portable", [&] { matmul(out, in, in); }));
}

TEST_F(Programs, APlanForAMirrorIsNotUsedForTwoArrays) {
  Expression const both("A + B.T + 12345");
  View const a = floats({512, 512});
  evaluate(floats({512, 512}), both, {{"A", a}, {"B", a}});
  evaluate(floats({512, 512}), both, {{"A", a}, {"B", floats({512, 512})}});
  EXPECT_EQ(mock->loads, 2);
}

TEST_F(Programs, AFirstSumNeitherWaitsNorSpoilsACapture) {
  expect_in_new_process([&] {
    device::Stream const stream(Device::cuda(0));
    View const a = floats({1000, 1000});
    View const total = floats({});
    std::size_t const in_use = mock->bytes_in_use;
    mock->waits = 0;
    mock->capturing = true;
    evaluate(total, Expression("sum((A - A.T) ** 2)"), {{"A", a}}, {.stream = stream.handle()});
    return mock->launches == 2 && mock->launch_stream == stream.handle() && mock->scratch_allocations == 1 &&
           mock->bytes_in_use == in_use && mock->waits == 0 && !mock->capture_spoiled;
  });
}

}  // namespace
}  // namespace transom::test
