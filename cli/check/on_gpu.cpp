#include "check/on_gpu.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"

namespace transom::cli {
namespace {

/// The driver writes a kernel's `printf` on standard output, where the report is to go.
class Silence {
 public:
  Silence() {
    int const nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    send_to(nowhere);
  }
  Silence(Silence const&) = delete;
  Silence& operator=(Silence const&) = delete;
  ~Silence() { send_to(kept_); }

 private:
  static void send_to(int file) {
    static_cast<void>(std::fflush(stdout));
    ::dup2(file, STDOUT_FILENO);
    ::close(file);
  }

  int kept_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
};

Difference difference_of(check::Array const& array, std::span<std::byte const> ours,
                         std::span<std::byte const> theirs) {
  std::optional<check::Format> const format = check::float_format_of(array.dtype);
  std::size_t const size = format ? format->bytes() : array.dtype.size();
  Difference found{array.name};
  double largest = 0;
  double magnitude = 0;
  for (std::size_t at = 0; at < ours.size(); at += size) {
    bool const differs = std::memcmp(&ours[at], &theirs[at], size) != 0;
    found.count += differs ? 1 : 0;
    if (!format) continue;
    auto const value = [&](std::span<std::byte const> bytes) {
      check::Word bits = 0;
      std::memcpy(&bits, &bytes[at], size);
      return check::decode_float(*format, bits);
    };
    double const a = value(ours);
    double const b = value(theirs);
    if (std::isfinite(b)) magnitude = std::max(magnitude, std::abs(b));
    if (differs && !(std::isnan(a) && std::isnan(b)))
      largest = std::max(largest, std::isnan(a - b) ? HUGE_VAL : std::abs(a - b));
  }
  if (format) found.largest = largest == 0 ? 0 : largest / magnitude;
  return found;
}

}  // namespace

GpuRun run_on_gpu(Device device, check::Compiled const& compiled, check::Arguments const& arguments,
                  check::Launch const& launch, check::Check const& check) {
  Silence const silence;
  std::vector<device::Buffer> buffers;
  std::vector<check::Word> addresses;
  for (check::Array const& array : arguments.arrays) {
    buffers.emplace_back(std::max<std::int64_t>(array.bytes, 1), device);
    addresses.push_back(reinterpret_cast<std::uintptr_t>(buffers.back().data()));
  }
  std::vector<std::string> parameters;
  parameters.reserve(arguments.parameters.size());
  for (check::Parameter const& parameter : arguments.parameters)
    parameters.push_back(bound(parameter, addresses));
  std::vector<void const*> pointers(parameters.size());
  std::ranges::transform(parameters, pointers.begin(), [](std::string const& bytes) { return bytes.data(); });

  gpu::Queue const queue(device, nullptr);
  gpu::Driver const& driver = queue.driver();
  auto const narrow = [](std::int64_t size) { return static_cast<unsigned>(size); };
  gpu::LaunchShape const shape{narrow(launch.grid.x),
                               narrow(launch.block.x),
                               narrow(launch.shared_bytes),
                               {narrow(launch.grid.y), narrow(launch.grid.z)},
                               {narrow(launch.block.y), narrow(launch.block.z)}};
  // A second launch could find what the first has left, such as a counter, and so do what has not been
  // checked.
  device::Timer timer(device);
  auto const run_afresh = [&] {
    gpu::Module const module = driver.load(compiled.cubin, std::string(compiled.entry->name).c_str());
    driver.allow_shared_bytes(module, shape.shared_bytes);
    for (std::size_t at = 0; check::Array const& array : arguments.arrays) {
      std::vector<std::byte> bytes(array.bytes);
      if (array.fill) array.fill(0, bytes);
      device::upload(buffers[at++].data(), bytes.data(), bytes.size(), device);
    }
    timer.start();
    driver.launch(module, shape, pointers.data(), nullptr);
    double const seconds = timer.stop();
    driver.unload(module);
    return seconds;
  };
  GpuRun run{{}, std::min({run_afresh(), run_afresh(), run_afresh()})};

  for (std::size_t at = 0; at < buffers.size(); ++at) {
    std::vector<std::byte> ours(arguments.arrays[at].bytes);
    std::vector<std::byte> theirs(ours.size());
    check::Memory::read(check.array(at), 0, ours);
    device::download(theirs.data(), buffers[at].data(), theirs.size(), device);
    if (Difference found = difference_of(arguments.arrays[at], ours, theirs); found.count != 0)
      run.differences.push_back(std::move(found));
  }

  std::vector<std::byte> const source(std::max<std::int64_t>(check.bytes_moved() / 2, 1));
  device::Buffer const from(source.size(), device);
  device::Buffer const to(source.size(), device);
  auto const copy_afresh = [&] {
    device::upload(from.data(), source.data(), source.size(), device);
    timer.start();
    device::copy_bytes(to.data(), from.data(), source.size(), device);
    return timer.stop();
  };
  run.copy_fraction = std::min({copy_afresh(), copy_afresh(), copy_afresh()}) / run.seconds;
  return run;
}

}  // namespace transom::cli
