// Streams and timers that also exist on the CPU, where work is done when its call returns, so that one piece
// of code can drive and time any device.
#pragma once

#include <chrono>

#include "transom/device.hpp"

namespace transom::device {

/// Waits for the work on `stream`, and throws if any of it failed.
void synchronize(Device device, void* stream = nullptr);

/// A stream that does not wait for the default one.
class Stream {
 public:
  explicit Stream(Device device);
  ~Stream();
  Stream(Stream const&) = delete;
  Stream& operator=(Stream const&) = delete;

  /// For `Options::stream`. Null on the CPU.
  [[nodiscard]] void* handle() const { return handle_; }
  void synchronize() const { device::synchronize(device_, handle_); }

 private:
  Device device_;
  void* handle_ = nullptr;
};

/// Times the work queued on one stream: by events on a GPU, by the steady clock on the CPU.
class Timer {
 public:
  explicit Timer(Device device, void* stream = nullptr);
  ~Timer();
  Timer(Timer const&) = delete;
  Timer& operator=(Timer const&) = delete;

  void start();
  /// Waits for the work queued since `start`, and returns its seconds.
  double stop();

 private:
  void destroy_events() noexcept;

  Device device_;
  void* stream_;
  void* start_event_ = nullptr;
  void* stop_event_ = nullptr;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace transom::device
