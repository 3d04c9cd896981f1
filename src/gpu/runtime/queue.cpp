#include "gpu/runtime/queue.hpp"

#include <map>

#include "cpu/threads/thread_pool.hpp"
#include "transom/threads.hpp"

#include <algorithm>
#include <exception>
#include <functional>

#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"

namespace transom::gpu {

Queue::Queue(Device device, void* stream) : stream_(stream) {
  Runtime& runtime = Runtime::of(device);
  driver_ = &runtime.driver();
  void* const current = driver_->current_context();
  context_ = &runtime.choose_context(device.index(), stream, current);
  pushed_ = context_->handle != current;
  if (pushed_) driver_->push_context(context_->handle);
}

Queue::~Queue() {
  if (pushed_) driver_->pop_context();
}

Device Queue::device() const { return context_->gpu->device(); }

arch::GpuLimits const& Queue::limits() const { return context_->gpu->properties().limits; }

arch::GpuLimits const& Queue::compiler_limits() const { return context_->gpu->compiler_limits(); }

std::uint64_t Queue::context_id() const { return context_->id; }

Kernel Queue::kernel(std::string const& source) const { return kernel(call_of("", source, {}, {0, {}})); }

Kernel Queue::kernel(KernelCall const& call) const {
  auto const load = [&] {
    std::string const source = call.source();
    std::size_t const begin = std::min(source.find("transom_"), source.size());
    std::string const name = source.substr(begin, source.find_first_of("(,", begin) - begin);
    Module module;
    context_->gpu->kernel_cache().get(
        source, [&](std::string const& image) { module = driver_->load(image, name.c_str()); },
        call.target_suffix);
    try {
      if (call.shape.shared_bytes != 0) driver_->allow_shared_bytes(module, call.shape.shared_bytes);
    } catch (Error const&) {
      driver_->unload(module);
      throw;
    }
    return module;
  };
  return context_->kernels.get(call.key, std::cref(load), stream_);
}

std::vector<Kernel> Queue::kernels(std::span<KernelCall const> calls) const {
  std::map<std::string_view, KernelCall const*> absent;
  for (KernelCall const& call : calls) {
    if (!context_->kernels.has(call.key)) absent.emplace(call.key, &call);
  }
  // Other threads only compile, since the context is current on this one.
  if (absent.size() > 1) {
    KernelCache& cache = context_->gpu->kernel_cache();
    cpu::parallel_for(std::ssize(absent), num_threads(), [&](std::int64_t at) {
      KernelCall const& call = *std::next(absent.begin(), at)->second;
      cache.compile_ahead(call.source(), call.target_suffix);
    });
  }
  std::vector<Kernel> loaded;
  loaded.reserve(calls.size());
  for (KernelCall const& call : calls) loaded.push_back(kernel(call));
  return loaded;
}

void Queue::launch(Kernel const& kernel, LaunchShape launch, void const* argument) const {
  context_->kernels.launch(kernel, launch, argument, stream_);
}

void Queue::copy_bytes(void* to, void const* from, std::size_t bytes) const {
  if (bytes != 0) driver_->copy(to, from, bytes, stream_);
}

Blas const* Queue::blas() const {
  std::scoped_lock const lock(context_->blas_mutex);
  if (!context_->blas && !driver_->is_capturing(stream_))
    context_->blas = driver_->start_blas(context_->gpu->device().index());
  return context_->blas ? context_->blas->get() : nullptr;
}

std::int64_t Queue::usual_scratch_bytes() const { return context_->gpu->usual_scratch_bytes(); }

bool Queue::can_reach(void const* pointer) const {
  Gpu const& gpu = *context_->gpu;
  PointerKind const kind = driver_->classify(pointer, gpu.device().index());
  // Memory that a graph allocates has an address before the driver has anything behind it.
  return kind == PointerKind::reachable || driver_->is_capturing(stream_) ||
         (kind == PointerKind::unknown && gpu.properties().reaches_all_host_memory);
}

void Queue::check_pointer(void const* pointer, char const* what) const {
  if (can_reach(pointer)) return;
  Gpu const& gpu = *context_->gpu;
  PointerKind const kind = driver_->classify(pointer, gpu.device().index());
  fail(ErrorCode::invalid_argument, "{} is said to be on {}, but its address {} is {}", what,
       to_string(gpu.device()), pointer,
       kind == PointerKind::unknown ? "ordinary host memory, or memory that was freed"
                                    : "on another GPU, to which there is no peer access");
}

void* Queue::allocate_scratch(std::size_t bytes) const {
  Gpu& gpu = *context_->gpu;
  if (gpu.properties().has_memory_pools)
    return driver_->allocate_from(gpu.scratch_pool(context_->id), bytes, stream_);
  if (driver_->is_capturing(stream_)) {
    fail(ErrorCode::device_unavailable,
         "{} has no usable memory pools, so in a graph, scratch memory needs an allocator in the options",
         to_string(gpu.device()));
  }
  return driver_->allocate(std::max<std::size_t>(bytes, 1));
}

void Queue::free_scratch(void* memory) const noexcept {
  if (context_->gpu->properties().has_memory_pools) return driver_->free_to_pool(memory, stream_);
  try {
    driver_->synchronize(stream_);
    driver_->free(memory);
  } catch (std::exception const&) {
    return;  // The work has failed, or may still be using the memory.
  }
}

std::optional<std::string> blas_description(Device device) {
  std::string const library = Runtime::of(device).driver().find_blas(device.index());
  return library.empty() ? std::nullopt : std::optional(library);
}

}  // namespace transom::gpu
