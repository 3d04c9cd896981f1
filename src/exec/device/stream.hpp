// Streams, events, timers and byte copies that also exist on the CPU, so that one piece of code can drive and
// time any device. On the CPU, work is done when its call returns, and a copy is a single-threaded `memcpy`.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include "gpu/runtime/queue.hpp"
#include "transom/device.hpp"

namespace transom::device {

using Release = void (gpu::Driver::*)(void*) const noexcept;

/// Gives a GPU handle back from a destructor. False if there was nothing to do: no handle, or no driver, as
/// at exit or in a forked child.
inline bool release(Device device, void* handle, Release how) noexcept {
  if (handle == nullptr) return false;
  try {
    gpu::Queue const queue(device, nullptr);
    (queue.driver().*how)(handle);
    return true;
  } catch (std::exception const&) {
    return false;
  }
}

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

/// Host to `device`, after the work already on `stream`. Returns when the bytes have arrived.
void upload(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// `device` to host, after the work already on `stream`. Returns when the bytes have arrived.
void download(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// Within `device`, or between it and pinned memory. On a GPU it is only queued.
void copy_bytes(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// `memset` on `device`. On a GPU it is only queued.
void fill_bytes(void* to, std::byte value, std::size_t bytes, Device device, void* stream = nullptr);

}  // namespace transom::device
