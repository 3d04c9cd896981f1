#include "arrays/computation.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "exec/device/stream.hpp"
#include "io/npy/dtype.hpp"
#include "os/fail.hpp"
#include "reference/backend.hpp"
#include "transom/copy.hpp"

namespace transom::cli {
namespace {

using device::Buffer;

std::size_t bytes_in(ConstView const& array) {
  return static_cast<std::size_t>(array.size()) * array.dtype().size();
}

void verify_copy(ConstView const& result, ConstView const& in, Device device) {
  Buffer const expected(bytes_in(result));
  reference::copy(View(expected.data(), in.dtype(), in.shape()), in);
  auto const* const actual = static_cast<std::byte const*>(result.data());
  if (std::memcmp(actual, expected.data(), expected.size()) == 0) return;
  auto const* const wrong = std::mismatch(actual, actual + expected.size(), expected.data()).first;
  fail(ErrorCode::device_failure,
       "verify: element {} of the result from {} differs from the reference loop's",
       (wrong - actual) / in.dtype().size(), to_string(device));
}

void run_timed(Computation const& computation, SharedOptions const& options, Report& report, Buffer const& to,
               std::span<ConstView const> inputs) {
  // Nobody wants to wait this long twice, and what only a first run pays is then a small part of it.
  constexpr double longest_warm_up_seconds = 3;
  Device const device = to.device();
  View const out(to.data(), computation.dtype, computation.shape, device);
  if (report.emulated) return computation.run(out, inputs);
  if (options.time || options.json) {
    timed(report.seconds.warm_up, [&] {
      computation.run(out, inputs);
      device::synchronize(device);
    });
    if (report.seconds.warm_up > longest_warm_up_seconds) {
      report.seconds.compute += std::exchange(report.seconds.warm_up, 0);
      return;
    }
  }
  device::Timer timer(device);
  timer.start();
  computation.run(out, inputs);
  report.seconds.compute += timer.stop();
}

void run_on_gpu(Computation const& computation, SharedOptions const& options, Report& report,
                Buffer const& result) {
  Device const gpu = report.device;
  Timings& seconds = report.seconds;
  std::vector<Buffer> buffers;
  auto const allocate = [&](std::size_t bytes) {
    return buffers.emplace_back(timed(seconds.start_up, [&] { return Buffer(bytes, gpu); })).data();
  };
  std::vector<ConstView> inputs;
  for (ConstView const& in : computation.inputs) {
    std::byte* const there = allocate(bytes_in(in));
    if (there != nullptr)
      timed(seconds.transfer, [&] { device::upload(there, in.data(), bytes_in(in), gpu); });
    inputs.emplace_back(there, in.dtype(), in.shape(), in.byte_strides(), gpu);
  }
  std::byte const* const to = allocate(result.size());
  run_timed(computation, options, report, buffers.back(), inputs);
  timed(seconds.transfer, [&] { device::download(result.data(), to, result.size(), gpu); });
}

}  // namespace

Computation copy_of(ConstView const& in) {
  return {.inputs = {in},
          .shape = in.shape(),
          .dtype = in.dtype(),
          .run = [](View const& out, std::span<ConstView const> inputs) { copy(out, inputs[0]); },
          .verify =
              [in](ConstView const& result, Device device) {
                verify_copy(result, in, device);
                return 0;
              }};
}

Buffer compute(Computation const& computation, SharedOptions const& options, Report& report) {
  std::size_t const bytes = io::bytes_of(computation.shape, computation.dtype.size());
  report.output_shape = computation.shape;
  report.element = to_string(computation.dtype);
  report.bytes = static_cast<std::int64_t>(bytes);
  for (ConstView const& in : computation.inputs) report.bytes_read += static_cast<std::int64_t>(bytes_in(in));
  report.verified = options.verify;
  if (bytes == 0) return {};

  Buffer result = timed(report.seconds.start_up, [&] { return Buffer(bytes); });
  if (report.device == Device::cpu() || computation.stays_on_host) {
    run_timed(computation, options, report, result, computation.inputs);
  } else {
    run_on_gpu(computation, options, report, result);
  }
  if (options.verify) {
    ConstView const view(result.data(), computation.dtype, computation.shape);
    report.undecided = timed(report.seconds.verify, [&] { return computation.verify(view, report.device); });
  }
  return result;
}

}  // namespace transom::cli
