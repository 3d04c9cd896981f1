#include "gpu/runtime/gpu.hpp"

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

}  // namespace transom::gpu
