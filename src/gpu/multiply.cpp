#include "gpu/multiply.hpp"

#include <cstdlib>
#include <string_view>

#include "gpu/blas.hpp"
#include "gpu/matmul/launches.hpp"
#include "gpu/matmul/plan.hpp"
#include "gpu/reduce.hpp"
#include "gpu/runtime/runtime.hpp"
#include "math/scalar.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

using expr::Matmul;
using ScratchSource = std::function<std::byte*(std::size_t)>;

class QueueLauncher final : public MatmulLauncher {
 public:
  QueueLauncher(Queue const& queue, ScratchSource const& scratch) : queue_(queue), scratch_(scratch) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return scratch_(bytes); }
  void clear(std::byte* data, std::size_t bytes) override {
    queue_.driver().fill(data, {}, bytes, queue_.stream());
  }
  void reduce(expr::Reduction const& step) override { gpu::reduce(queue_, step, scratch_); }
  void launch(PortableLaunch const& work) override { run(work, kernels::matmul_threads, {}); }
  void launch(SplitLaunch const& work) override { run(work, kernels::matmul_threads, {}); }

  void launch(TensorLaunch const& work) override {
    if (work.method == MatmulMethod::mma) return run(work, kernels::mma_threads, {kernels::mma_shared_bytes});
    run(work, kernels::wgmma_threads, {kernels::wgmma_shared_bytes, "a"});
  }

 private:
  template <class Work>
  void run(Work const& work, unsigned threads, KernelNeeds needs) const {
    queue_.launch(queue_.kernel(kernel_source(work), needs), {work.blocks, threads, needs.shared_bytes},
                  &work.arguments);
  }

  Queue const& queue_;
  ScratchSource const& scratch_;
};

/// The variable is read at each call, so that one test can try them all.
std::optional<MatmulPlan> forced_plan(Matmul const& matmul, arch::GpuLimits const& gpu,
                                      std::int64_t scratch_limit) {
  char const* const value = std::getenv("TRANSOM_GPU_PRODUCT");
  std::string_view const name = value != nullptr ? value : "";
  if (name.empty()) return std::nullopt;
  if (name == "portable") {
    arch::GpuLimits plain = gpu;
    plain.tensor_cores = arch::TensorCores::none;
    return plan_matmul(matmul, plain, scratch_limit);
  }
  if (name != "wgmma" && name != "mma") {
    fail(ErrorCode::invalid_argument, "matmul: $TRANSOM_GPU_PRODUCT is '{}', not wgmma, mma or portable",
         name);
  }
  if (!math::is_integer(matmul.out.type)) return std::nullopt;
  std::optional<MatmulPlan> plan =
      plan_matmul(matmul, name == "mma" ? MatmulMethod::mma : MatmulMethod::wgmma, gpu, scratch_limit);
  if (!plan) {
    fail(ErrorCode::device_unavailable,
         "matmul: $TRANSOM_GPU_PRODUCT is {}, which {} cannot do with this compiler and {} bytes of scratch",
         name, gpu.target, scratch_limit);
  }
  return plan;
}

/// False if there is no BLAS, it is not wanted, or it declines. The whole output must then be written again.
bool multiply_by_blas(Queue const& queue, Matmul const& matmul) {
  std::optional<expr::Panel> const panel = plan_blas(matmul);
  Blas const* const blas = panel ? queue.blas() : nullptr;
  if (blas == nullptr) return false;

  bool taken = true;
  for_each_panel(matmul, *panel, [&](Matmul const& part, expr::Panel const& /*corner*/) {
    taken = taken && blas->multiply(Gemm(part), queue.stream());
  });
  return taken;
}

}  // namespace

void multiply(Queue const& queue, Matmul const& matmul, std::int64_t scratch_limit,
              ScratchSource const& scratch) {
  // Floats use no tensor cores of ours, and with a BLAS they need no compiler.
  arch::GpuLimits const& gpu = math::is_integer(matmul.out.type) ? queue.compiler_limits() : queue.limits();
  std::optional<MatmulPlan> const forced = forced_plan(matmul, gpu, scratch_limit);
  if (!forced && multiply_by_blas(queue, matmul)) return;
  QueueLauncher launcher(queue, scratch);
  launch_matmul(matmul, forced ? *forced : plan_matmul(matmul, gpu, scratch_limit), gpu, launcher);
}

std::optional<std::string> blas_description(Device device) {
  std::string const library = Runtime::of(device).driver().find_blas(device.index());
  return library.empty() ? std::nullopt : std::optional(library);
}

}  // namespace transom::gpu
