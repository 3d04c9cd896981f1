// Multiplies random int8 matrices in host memory into int32, by way of a GPU that may hold only part of them,
// and checks the result.
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "bench/host_loops.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "io/byte_size.hpp"
#include "io/npy/dtype.hpp"
#include "reference/verify.hpp"
#include "transom/matmul.hpp"

namespace transom::bench {
namespace {

template <class Work>
double seconds_for(Work const& work) {
  device::Timer timer(Device::cpu());
  timer.start();
  work();
  return timer.stop();
}

void stream_matmul(std::int64_t n, std::size_t memory, Device device) {
  Dims const shape{n, n};
  device::Buffer const a(io::bytes_of(shape, 1));
  device::Buffer const b(a.size());
  device::Buffer const out(io::bytes_of(shape, 4));
  ConstView const a_view(a.data(), int8, shape);
  ConstView const b_view(b.data(), int8, shape);
  View const out_view(out.data(), int32, shape);
  Options const options{.dtype = int32, .device = device, .memory = memory};
  prepare(device);

  // The output too, so that the matmul neither pays for new pages nor finds zeros in them.
  double const filling = seconds_for([&] {
    fill_with_operands(a.data(), a.size(), int8, 1);
    fill_with_operands(b.data(), b.size(), int8, 2);
    fill_with_operands(out.data(), out.size(), int32, 3);
  });
  fmt::print("filled {:.1f} GB in {:.2f} s\n", 6e-9 * static_cast<double>(a.size()), filling);
  std::fflush(stdout);

  double const multiplying = seconds_for([&] { matmul(out_view, a_view, b_view, options); });
  fmt::print("multiplied on {} in {:.2f} s: {:.4g} x 10^12 operations a second\n", to_string(device),
             multiplying, 2e-12 * static_cast<double>(n) * static_cast<double>(a.size()) / multiplying);
  std::fflush(stdout);

  double const verifying = seconds_for([&] {
    auto const verdict =
        reference::verify(out_view, Expression("A @ B"), {{"A", a_view}, {"B", b_view}}, {.dtype = int32});
    if (verdict.wrong > 0) throw std::runtime_error(verdict.example);
  });
  fmt::print("verified in {:.2f} s\n", verifying);
}

}  // namespace
}  // namespace transom::bench

int main(int count, char** words) try {
  bool const complete = count == 3 || count == 4;
  std::int64_t const n = complete ? std::strtoll(words[1], nullptr, 10) : 0;
  auto const memory = complete ? transom::io::parse_byte_size(words[2]) : std::nullopt;
  if (n <= 0 || !memory) {
    fmt::print(stderr, "usage: streamed_product N MEMORY [DEVICE], such as 100000 20G cuda:0\n");
    return 2;
  }
  transom::bench::stream_matmul(n, *memory, transom::device::choose(count == 4 ? words[3] : "gpu"));
} catch (std::exception const& error) {
  fmt::print(stderr, "streamed_product: {}\n", error.what());
  return 1;
}
