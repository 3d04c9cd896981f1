#include "gpu/runtime/loaded_kernels.hpp"

namespace transom::gpu {

Kernel LoadedKernels::get(std::string const& source, std::function<Module()> const& load, void* stream) {
  bool is_new = false;
  Kernel kernel = by_source_.with(source, [&](LoadedKernel& loaded) {
    is_new = loaded.module.function == nullptr;
    if (is_new) loaded.module = load();
  });
  if (!is_new) return kernel;
  {
    std::scoped_lock const lock(mutex_);
    if (permanent_.size() < permanent_count) keep_for_good(kernel);
    if (driver_.is_capturing(stream)) return kernel;
    forget_finished_launches();
  }
  for (auto const& evicted : by_source_.evict(idle_count)) {
    if (evicted->module.handle != nullptr) driver_.unload(evicted->module);  // Null if `load` threw.
  }
  return kernel;
}

void LoadedKernels::launch(Kernel const& kernel, LaunchShape launch, void const* argument, void* stream) {
  driver_.launch(kernel->module, launch, &argument, stream);
  if (kernel->is_permanent) return;

  std::scoped_lock const lock(mutex_);
  // Nothing tells of a graph's last replay.
  if (driver_.is_capturing(stream)) return keep_for_good(kernel);
  if (queued_.size() >= 2 * queued_after_last_look_ + 16) forget_finished_launches();
  try {
    queued_.push_back({kernel, driver_.create_event(Timing::off)});
    driver_.record(queued_.back().event, stream);
  } catch (...) {
    keep_for_good(kernel);  // Nothing will tell of this launch's end either.
    throw;
  }
}

void LoadedKernels::keep_for_good(Kernel const& kernel) {
  if (!kernel->is_permanent.exchange(true)) permanent_.push_back(kernel);
}

void LoadedKernels::forget_finished_launches() {
  std::erase_if(queued_, [&](QueuedLaunch const& launch) {
    bool const finished = driver_.has_happened(launch.event);
    if (finished) driver_.destroy_event(launch.event);
    return finished;
  });
  queued_after_last_look_ = queued_.size();
}

}  // namespace transom::gpu
