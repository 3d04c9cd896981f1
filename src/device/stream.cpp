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

Timer::Timer(Device device, void* stream) : device_(device), stream_(stream) {
  if (!is_gpu(device)) return;
  gpu::Queue const queue(device, stream);
  try {
    start_event_ = queue.driver().create_event();
    stop_event_ = queue.driver().create_event();
  } catch (...) {
    destroy_events();
    throw;
  }
}

Timer::~Timer() { destroy_events(); }

void Timer::destroy_events() noexcept {
  release(device_, start_event_, &gpu::Driver::destroy_event);
  release(device_, stop_event_, &gpu::Driver::destroy_event);
}

void Timer::start() {
  if (is_gpu(device_)) {
    gpu::Queue(device_, stream_).driver().record(start_event_, stream_);
  } else {
    started_ = std::chrono::steady_clock::now();
  }
}

double Timer::stop() {
  if (!is_gpu(device_))
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  gpu::Queue const queue(device_, stream_);
  queue.driver().record(stop_event_, stream_);
  return queue.driver().seconds_between(start_event_, stop_event_);
}

}  // namespace transom::device
