// The planner's launches on a real GPU: loaded once, and then queued with the addresses of each run.
#pragma once

#include <variant>
#include <vector>

#include "exec/device/memory.hpp"
#include "gpu/planner.hpp"
#include "gpu/runtime/blas.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::exec {

struct LoadedCall {
  gpu::Kernel kernel;
  gpu::LaunchShape shape;
  gpu::KernelArguments arguments;
};

/// A matmul for the vendor's BLAS. If that declines, our own kernels are planned then.
struct BlasCalls {
  expr::Matmul matmul;
  std::vector<gpu::Gemm> calls;
};

using LoadedLaunch = std::variant<gpu::Memcpy, gpu::Memset, LoadedCall, BlasCalls>;

void enqueue(gpu::Queue const& queue, LoadedLaunch const& launch, Bindings const& bind);

/// $TRANSOM_GPU_PRODUCT, which a plan with a matmul depends on.
std::string_view forced_matmul_method();

/// Readies each launch for the queue's context.
class GpuLoader : public gpu::Planner {
 public:
  /// Of the options, it takes the limit on a matmul's memory.
  GpuLoader(gpu::Queue const& queue, Options const& options);

  void multiply(expr::Matmul const& matmul) override;
  [[nodiscard]] bool takes_moduli() const override;

 protected:
  virtual void take_loaded(LoadedLaunch launch) = 0;
  /// Loads its kernel, and takes that.
  virtual void take_call(gpu::KernelCall call);

  void take(gpu::Launch const& launch, LoopNest const* nest) override;

  [[nodiscard]] gpu::Queue const& queue() const { return queue_; }

 private:
  using Planner::plan;
  gpu::MatmulPlan plan(expr::Matmul const& matmul) override;

  gpu::Queue const& queue_;
  std::int64_t scratch_limit_;
};

/// Queues each launch at once, for steps that are not worth keeping, such as the panels of a streamed matmul.
class GpuBackend final : public GpuLoader {
 public:
  /// `queue` is for `options.stream`.
  GpuBackend(gpu::Queue const& queue, Options const& options)
      : GpuLoader(queue, options), options_(options), scratch_(queue.device(), options) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return scratch_(bytes); }

  /// Frees its scratch afterwards.
  void multiply(expr::Matmul const& matmul) override {
    GpuBackend(queue(), options_).GpuLoader::multiply(matmul);
  }

 private:
  void take_loaded(LoadedLaunch launch) override { enqueue(queue(), launch, {.options = &options_}); }

  Options const& options_;
  device::ScratchBlocks scratch_;
};

}  // namespace transom::exec
