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

/// A point in one stream's work, for which the host or another stream can wait. Until it is recorded, neither
/// does.
class Event {
 public:
  /// It belongs to the context of `stream`.
  explicit Event(Device device, void* stream = nullptr);
  ~Event();
  Event(Event const&) = delete;
  Event& operator=(Event const&) = delete;

  void record(void* stream);
  void wait() const;
  void make_wait(void* stream) const;

  /// Null on the CPU.
  [[nodiscard]] void* handle() const { return handle_; }

 private:
  Device device_;
  void* handle_ = nullptr;
};

/// Times the work queued on one stream: by events on a GPU, by the steady clock on the CPU.
class Timer {
 public:
  explicit Timer(Device device, void* stream = nullptr)
      : device_(device), stream_(stream), start_(device, stream), stop_(device, stream) {}

  void start();
  /// Waits for the work queued since `start`, and returns its seconds.
  double stop();

 private:
  Device device_;
  void* stream_;
  Event start_;
  Event stop_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace transom::device
