#include "device/transfer.hpp"

#include <cstring>

#include "device/stream.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::device {

// Host and GPU memory share one address space, so the driver can tell a copy's direction by itself.

void upload(void* to, void const* from, std::size_t bytes, Device device, void* stream) {
  copy_bytes(to, from, bytes, device, stream);
  synchronize(device, stream);
}

void download(void* to, void const* from, std::size_t bytes, Device device, void* stream) {
  copy_bytes(to, from, bytes, device, stream);
  synchronize(device, stream);
}

void copy_bytes(void* to, void const* from, std::size_t bytes, Device device, void* stream) {
  if (bytes == 0) return;
  if (device.kind() == Device::Kind::cpu) {
    std::memcpy(to, from, bytes);
  } else {
    gpu::Queue(device, stream).copy_bytes(to, from, bytes);
  }
}

void fill_bytes(void* to, std::byte value, std::size_t bytes, Device device, void* stream) {
  if (bytes == 0) return;
  if (device.kind() == Device::Kind::cpu) {
    std::memset(to, std::to_integer<int>(value), bytes);
  } else {
    gpu::Queue(device, stream).driver().fill(to, value, bytes, stream);
  }
}

}  // namespace transom::device
