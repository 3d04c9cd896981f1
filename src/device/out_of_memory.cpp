#include "device/out_of_memory.hpp"

#include <string>

#include "device/inventory.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"

namespace transom::device {
namespace {

std::string in_units(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  char const* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

}  // namespace

void fail_to_allocate(std::size_t bytes, char const* purpose, Device device, void* stream) {
  std::uint64_t unused = 0;
  std::uint64_t total = 0;
  if (device.kind() == Device::Kind::cpu) {
    DeviceInfo const host = describe(device);
    total = host.memory_bytes;
    unused = host.free_memory_bytes.value_or(0);
  } else {
    total = gpu::Runtime::of(device).gpu(device.index()).properties().memory_bytes;
    unused = gpu::Queue(device, stream).driver().free_memory_bytes();
  }
  fail(ErrorCode::out_of_memory, "out of memory: cannot allocate {}{} on {}, which has {} free of {}",
       in_units(bytes), purpose, to_string(device), in_units(unused), in_units(total));
}

}  // namespace transom::device
