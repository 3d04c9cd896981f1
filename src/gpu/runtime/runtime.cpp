#include "gpu/runtime/runtime.hpp"
#include <pthread.h>
#include <atomic>
#include <optional>
#include <utility>
#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "os/fail.hpp"

namespace transom::gpu {

void* Gpu::primary_context() {
  void* context = primary_context_;
  if (context == nullptr || !driver_.context_id(context)) {
    // Threads that race here get the same handle, and no reference to it is ever given back.
    context = driver_.retain_primary_context(device_.index());
    primary_context_ = context;
  }
  return context;
}

KernelCache& Gpu::kernel_cache() {
  std::scoped_lock const lock(mutex_);
  if (!kernel_cache_) {
    kernel_cache_.emplace(driver_.find_compiler(device_.index()), properties_.limits.target,
                          DiskCache(default_cache_folder()));
  }
  return *kernel_cache_;
}

arch::GpuLimits const& Gpu::compiler_limits() {
  Compiler const& compiler = kernel_cache().compiler();
  std::scoped_lock const lock(mutex_);
  if (!compiler_limits_) compiler_limits_ = compiler.usable_part(properties_.limits);
  return *compiler_limits_;
}

void* Gpu::scratch_pool(std::uint64_t context_id) {
  std::scoped_lock const lock(mutex_);
  if (scratch_pool_ == nullptr || (properties_.has_one_context && context_id != pool_context_id_)) {
    scratch_pool_ = driver_.create_pool(device_.index(), usual_scratch_bytes());
    pool_context_id_ = context_id;
  }
  return scratch_pool_;
}

namespace {

/// A runtime, or why there is none. Starting is tried once: a driver that has failed does not recover.
struct Start {
  std::unique_ptr<Runtime> runtime;
  std::string failure;
};

template <Device::Kind kind>
Runtime& started() {
  static constinit std::atomic<bool> driver_in_use = false;
  static constinit std::atomic<bool> forked_from_driver = false;
  // Before any lock is touched: in a child, the threads that held them are gone, as are the driver's.
  if (forked_from_driver) {
    fail(ErrorCode::device_unavailable,
         "this process was forked after the GPU driver started, and a driver does not survive a fork; fork "
         "before the first GPU call, or start a new program (in Python, the 'spawn' start method)");
  }
  static Start const* const start = [] {
    ::pthread_atfork(nullptr, nullptr, [] { forked_from_driver = driver_in_use.load(); });
    driver_in_use = true;
    try {
      return new Start{std::make_unique<Runtime>(
                           kind == Device::Kind::cuda ? cuda::start_driver() : hip::start_driver(), kind),
                       {}};
    } catch (Error const& error) {
      driver_in_use = false;
      return new Start{nullptr, error.what()};
    }
  }();
  if (!start->runtime) throw Error(ErrorCode::device_unavailable, start->failure);
  return *start->runtime;
}

}  // namespace

Runtime& Runtime::of(Device::Kind kind) {
  if (kind == Device::Kind::cuda) return started<Device::Kind::cuda>();
  if (kind == Device::Kind::hip) return started<Device::Kind::hip>();
  fail(ErrorCode::device_unavailable, "it is not a kind of GPU");
}

Runtime& Runtime::of(Device device) {
  try {
    Runtime& runtime = of(device.kind());
    int const count = runtime.gpu_count();
    if (device.index() >= 0 && device.index() < count) return runtime;
    fail(ErrorCode::device_unavailable, "the driver finds {} GPU{}, numbered from 0", count,
         count == 1 ? "" : "s");
  } catch (Error const& error) {
    fail(error.code(), "{} is not available: {}", to_string(device), error.what());
  }
}

Runtime::Runtime(std::unique_ptr<Driver> driver, Device::Kind kind) : driver_(std::move(driver)) {
  for (int index = 0; index < driver_->device_count(); ++index)
    gpus_.emplace_back(*driver_, Device(kind, index));
}

Context& Runtime::choose_context(int index, void* stream, void* current) {
  Gpu& wanted = gpu(index);
  if (void* const own = driver_->context_of(stream)) {
    Context* const context = find_context(own);
    if (context == nullptr)
      fail(ErrorCode::invalid_argument, "the context of stream {} was destroyed", stream);
    if (context->gpu != &wanted) {
      fail(ErrorCode::invalid_argument, "the stream belongs to {}, but the arrays are on {}",
           to_string(context->gpu->device()), to_string(wanted.device()));
    }
    return *context;
  }
  if (Context* const context = find_context(current); context != nullptr && context->gpu == &wanted) {
    return *context;
  }
  Context* const primary = find_context(wanted.primary_context());
  if (primary == nullptr) {
    fail(ErrorCode::device_failure, "the primary context of {} cannot be used", to_string(wanted.device()));
  }
  return *primary;
}

Context* Runtime::find_context(void* handle) {
  std::optional<std::uint64_t> const id = handle != nullptr ? driver_->context_id(handle) : std::nullopt;
  if (!id) return nullptr;

  // A thread nearly always stays in one context, and then takes no lock.
  thread_local Runtime const* last_runtime = nullptr;
  thread_local std::uint64_t last_id = 0;
  thread_local Context* last = nullptr;
  if (last_runtime == this && last_id == *id) return last;

  std::scoped_lock const lock(mutex_);
  if (!contexts_.contains(*id)) {
    Gpu* const owner = &gpus_.at(driver_->device_of(handle));
    // No driver tells of a context's end. It shows when another takes its place.
    std::erase_if(contexts_, [&](auto const& entry) {
      Context const& old = entry.second;
      return old.handle == handle || (old.gpu == owner && owner->properties().has_one_context);
    });
    Context& added = contexts_.emplace(*id, *driver_).first->second;
    added.id = *id;
    added.handle = handle;
    added.gpu = owner;
  }
  last_runtime = this;
  last_id = *id;
  last = &contexts_.at(*id);
  return last;
}

}  // namespace transom::gpu
