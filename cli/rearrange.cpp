#include "rearrange.hpp"

#include <algorithm>
#include <cstring>

#include "device/stream.hpp"
#include "device/transfer.hpp"
#include "os/fail.hpp"
#include "reference/copy.hpp"
#include "transom/copy.hpp"

namespace transom::cli {
namespace {

using device::Buffer;

void compute(Buffer const& to, ConstView const& in, Rearrangement const& how, Timings& timings) {
  View const out(to.data(), in.dtype(), in.shape(), how.device);
  if (how.warm_up) {
    timed(timings.warm_up, [&] {
      copy(out, in);
      device::synchronize(how.device);
    });
  }
  device::Timer timer(how.device);
  timer.start();
  copy(out, in);
  timings.compute += timer.stop();
}

void compute_on_gpu(Buffer const& result, ConstView const& in, Rearrangement const& how, Timings& timings) {
  std::size_t const bytes = result.size();
  Buffer const from = timed(timings.start_up, [&] { return Buffer(bytes, how.device); });
  Buffer const to = timed(timings.start_up, [&] { return Buffer(bytes, how.device); });
  timed(timings.transfer, [&] { device::upload(from.data(), in.data(), bytes, how.device); });
  compute(to, ConstView(from.data(), in.dtype(), in.shape(), in.byte_strides(), how.device), how, timings);
  timed(timings.transfer, [&] { device::download(result.data(), to.data(), bytes, how.device); });
}

void verify(Buffer const& result, ConstView const& in, Device device) {
  Buffer const expected(result.size());
  reference::copy(View(expected.data(), in.dtype(), in.shape()), in);
  if (std::memcmp(result.data(), expected.data(), result.size()) == 0) return;
  auto const wrong = std::mismatch(result.data(), result.data() + result.size(), expected.data()).first;
  fail(ErrorCode::device_failure,
       "verify: element {} of the result from {} differs from the reference loop's",
       (wrong - result.data()) / in.dtype().size(), to_string(device));
}

}  // namespace

Buffer to_c_order(ConstView const& in, Rearrangement const& how, Timings& timings) {
  std::size_t const bytes = static_cast<std::size_t>(in.size()) * in.dtype().size();
  if (bytes == 0) return {};
  Buffer result = timed(timings.start_up, [&] { return Buffer(bytes); });
  if (how.device == Device::cpu()) {
    compute(result, in, how, timings);
  } else {
    compute_on_gpu(result, in, how, timings);
  }
  if (how.verify) timed(timings.verify, [&] { verify(result, in, how.device); });
  return result;
}

}  // namespace transom::cli
