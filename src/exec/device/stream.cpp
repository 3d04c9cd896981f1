#include "exec/device/stream.hpp"
#include <cstring>
#include "gpu/runtime/queue.hpp"

namespace transom::device {
namespace {

bool is_gpu(Device device) { return device.kind() != Device::Kind::cpu; }

}  // namespace

void synchronize(Device device, void* stream) {
  if (is_gpu(device)) gpu::Queue(device, stream).driver().synchronize(stream);
}

Stream::Stream(Device device) : device_(device) {
  if (is_gpu(device)) handle_ = gpu::Queue(device, nullptr).driver().create_stream();
}

Stream::~Stream() { release(device_, handle_, &gpu::Driver::destroy_stream); }

Event::Event(Device device, void* stream) : device_(device) {
  if (is_gpu(device)) handle_ = gpu::Queue(device, stream).driver().create_event(gpu::Timing::on);
}

Event::~Event() { release(device_, handle_, &gpu::Driver::destroy_event); }

void Event::record(void* stream) {
  if (is_gpu(device_)) gpu::Queue(device_, stream).driver().record(handle_, stream);
}

void Event::wait() const {
  if (is_gpu(device_)) gpu::Queue(device_, nullptr).driver().wait_on_host(handle_);
}

void Event::make_wait(void* stream) const {
  if (is_gpu(device_)) gpu::Queue(device_, stream).driver().wait_in_stream(handle_, stream);
}

void Timer::start() {
  start_.record(stream_);
  started_ = std::chrono::steady_clock::now();
}

double Timer::stop() {
  if (!is_gpu(device_))
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  stop_.record(stream_);
  return gpu::Queue(device_, stream_).driver().seconds_between(start_.handle(), stop_.handle());
}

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
