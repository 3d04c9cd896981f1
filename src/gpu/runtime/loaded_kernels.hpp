// The kernels of one context, and when each can be unloaded.
//
// A kernel stays while anything holds it: a thread that is about to launch it, a cached plan, or a launch
// that the GPU has not finished. Waiting for the whole GPU would spoil any capture in progress, so an event
// follows each launch instead. Most programs never pay for that, because a context keeps its first kernels
// for good.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/slot_map.hpp"

namespace transom::gpu {

struct LoadedKernel {
  Module module;
  std::atomic<bool> is_permanent = false;
};

/// A hold on a kernel. It can be launched for as long as its context lives, and dropped at any time.
using Kernel = std::shared_ptr<LoadedKernel>;

/// The context is current in every call. The driver frees the modules and the events with it.
class LoadedKernels {
 public:
  static constexpr std::size_t permanent_count = 256;
  static constexpr std::size_t idle_count = 128;  ///< Of the others, which nothing holds.

  explicit LoadedKernels(Driver const& driver) : driver_(driver) {}

  /// Calls `load` unless it is here, and then unloads some that are no longer needed.
  [[nodiscard]] Kernel get(std::string const& source, std::function<Module()> const& load, void* stream);

  [[nodiscard]] bool has(std::string const& source) { return by_source_.contains(source); }

  void launch(Kernel const& kernel, LaunchShape launch, void const* argument, void* stream);

 private:
  struct QueuedLaunch {
    Kernel kernel;
    void* event;
  };

  // These two need the lock.
  void keep_for_good(Kernel const& kernel);
  void forget_finished_launches();

  Driver const& driver_;
  SlotMap<LoadedKernel> by_source_;

  std::mutex mutex_;
  std::vector<Kernel> permanent_;
  std::vector<QueuedLaunch> queued_;
  std::size_t queued_after_last_look_ = 0;
};

}  // namespace transom::gpu
