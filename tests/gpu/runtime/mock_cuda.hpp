// A stand-in for libcuda with three GPUs. It keeps the real driver's rules about contexts and captures, uses
// host memory as GPU memory, runs no kernel, and lets a test see and steer it through this struct.
#pragma once

#include <atomic>
#include <cstddef>

namespace transom::test {

inline constexpr std::size_t mock_memory_bytes = 64 << 20;

struct MockCuda {
  // What a test may set.
  std::atomic<int> version = 13000;
  std::atomic<int> init_result = 0;
  std::atomic<bool> reject_next_load = false;
  std::atomic<bool> capturing = false;          ///< Some thread is capturing, in the global mode.
  std::atomic<void*> stalled_stream = nullptr;  ///< What is queued on it stays unfinished while this is set.

  // What it may read.
  std::atomic<int> inits = 0;
  std::atomic<int> loads = 0;
  std::atomic<int> modules = 0;         ///< That are loaded.
  std::atomic<int> unsafe_unloads = 0;  ///< Of a kernel that is queued, or in a graph.
  std::atomic<int> events = 0;          ///< That exist.
  std::atomic<int> launches = 0;
  std::atomic<int> waits = 0;  ///< Calls that wait for the GPU, or may.
  std::atomic<int> scratch_allocations = 0;
  std::atomic<std::size_t> bytes_in_use = 0;
  std::atomic<bool> capture_spoiled = false;
  std::atomic<void*> launch_context = nullptr;
  std::atomic<void*> launch_stream = nullptr;

  // What a caller would do through the driver. A new context is not current.
  void* (*create_context)(int device) = nullptr;
  /// Destroys a context, or resets a primary one.
  void (*destroy_context)(void* context) = nullptr;
};

}  // namespace transom::test
