#include "device/stream.hpp"

#include "device/release.hpp"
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

}  // namespace transom::device
