// What expressions ask of the driver.
#include <gtest/gtest.h>

#include "device/buffer.hpp"
#include "device/stream.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "transom/expression.hpp"

namespace transom::test {
namespace {

class Formulas : public WithMockDriverAndNvrtc {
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

TEST_F(Formulas, AScalarOrAnAddressChangesWithoutANewKernel) {
  Expression const scale("k * A.T + 12345");
  for (double const k : {0.0, 1.0, 2.5})
    evaluate(floats({500, 400}), scale, {{"A", floats({400, 500})}, {"k", k}});
  EXPECT_EQ(mock->loads, 1);
  EXPECT_EQ(mock->launches, 3);
}

TEST_F(Formulas, APlanForAMirrorIsNotUsedForTwoArrays) {
  Expression const both("A + B.T + 12345");
  View const a = floats({512, 512});
  evaluate(floats({512, 512}), both, {{"A", a}, {"B", a}});
  evaluate(floats({512, 512}), both, {{"A", a}, {"B", floats({512, 512})}});
  EXPECT_EQ(mock->loads, 2);
}

TEST_F(Formulas, AFirstSumNeitherWaitsNorSpoilsACapture) {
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
