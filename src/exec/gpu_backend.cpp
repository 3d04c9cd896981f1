#include "exec/gpu_backend.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "os/fail.hpp"

namespace transom::exec {
namespace {

void enqueue_one(gpu::Queue const& queue, gpu::Memcpy const& copy, Bindings const& bind) {
  queue.copy_bytes(bind(copy.to), bind(copy.from), copy.bytes);
}

void enqueue_one(gpu::Queue const& queue, gpu::Memset const& fill, Bindings const& bind) {
  queue.driver().fill(bind(fill.to), {}, fill.bytes, queue.stream());
}

void enqueue_one(gpu::Queue const& queue, LoadedCall const& call, Bindings const& bind) {
  alignas(math::Value) std::array<std::byte, gpu::max_argument_bytes> bytes;
  std::ranges::copy(call.arguments.bytes, bytes.begin());
  for (std::size_t const offset : call.arguments.addresses) {
    void* address = nullptr;
    std::memcpy(&address, &bytes[offset], sizeof address);
    address = bind(address);
    std::memcpy(&bytes[offset], &address, sizeof address);
  }
  // With no scalars to bind, those that it was planned with stand.
  for (std::size_t at = 0; at < call.arguments.scalars.size() && !bind.scalars.empty(); ++at)
    std::memcpy(&bytes[at * sizeof(math::Value)], &bind.scalars[call.arguments.scalars[at]],
                sizeof(math::Value));
  queue.launch(call.kernel, call.shape, bytes.data());
}

void enqueue_one(gpu::Queue const& queue, BlasCalls const& work, Bindings const& bind) {
  gpu::Blas const* const blas = queue.blas();
  auto const is_taken = [&](gpu::Gemm gemm) {
    for (gpu::Gemm::Matrix* const matrix : {&gemm.left, &gemm.right, &gemm.result})
      matrix->data = bind(matrix->data);
    return blas->multiply(gemm, queue.stream());
  };
  if (blas == nullptr || !std::ranges::all_of(work.calls, is_taken))
    GpuBackend(queue, *bind.options).gpu::Planner::multiply(work.matmul.bound(bind));
}

}  // namespace

void enqueue(gpu::Queue const& queue, LoadedLaunch const& launch, Bindings const& bind) {
  std::visit([&](auto const& work) { enqueue_one(queue, work, bind); }, launch);
}

std::string_view forced_matmul_method() {
  char const* const value = std::getenv("TRANSOM_GPU_PRODUCT");
  return value != nullptr ? value : "";
}

GpuLoader::GpuLoader(gpu::Queue const& queue, Options const& options)
    : Planner(queue.limits()),
      queue_(queue),
      scratch_limit_(options.memory != 0
                         ? static_cast<std::int64_t>(std::min<std::size_t>(options.memory, 1ULL << 40))
                         : queue.usual_scratch_bytes()) {}

void GpuLoader::take(gpu::Launch const& launch, LoopNest const* /*nest*/) {
  auto const load = [&](auto const& work) {
    if constexpr (requires { kernel_call(work, limits()); }) {
      take_call(kernel_call(work, limits()));
    } else {
      take_loaded(work);
    }
  };
  std::visit(load, launch);
}

void GpuLoader::take_call(gpu::KernelCall call) {
  take_loaded(LoadedCall{queue_.kernel(call), call.shape, std::move(call.arguments)});
}

void GpuLoader::multiply(expr::Matmul const& matmul) {
  std::string_view const forced = forced_matmul_method();
  if (!forced.empty() && forced != "wgmma" && forced != "mma" && forced != "portable") {
    fail(ErrorCode::invalid_argument, "matmul: $TRANSOM_GPU_PRODUCT is '{}', not wgmma, mma or portable",
         forced);
  }
  std::optional<expr::Panel> const panel = forced == "portable" ? std::nullopt : gpu::plan_blas(matmul);
  // A BLAS cannot start during a capture, but may have by the next run.
  if (!panel || (queue_.blas() == nullptr && !queue_.driver().is_capturing(queue_.stream())))
    return Planner::multiply(matmul);
  BlasCalls work{matmul, {}};
  for_each_panel(matmul, *panel, [&](expr::Matmul const& part, expr::Panel const& /*corner*/) {
    work.calls.emplace_back(part);
  });
  take_loaded(std::move(work));
}

bool GpuLoader::takes_moduli() const {
  return scratch_limit_ >= gpu::least_residue_scratch && forced_matmul_method() != "portable" &&
         queue_.compiler_limits().tensor_cores != arch::TensorCores::none;
}

gpu::MatmulPlan GpuLoader::plan(expr::Matmul const& matmul) {
  // Floats use no tensor cores of ours.
  bool const integers = is_integer(matmul.out.type);
  arch::GpuLimits usable = integers ? queue_.compiler_limits() : limits();
  std::string_view const forced = forced_matmul_method();
  if (forced == "portable") usable.tensor_cores = arch::TensorCores::none;
  if (forced.empty() || forced == "portable" || !integers)
    return gpu::plan_matmul(matmul, usable, scratch_limit_);
  std::optional<gpu::MatmulPlan> const chosen = gpu::plan_matmul(
      matmul, forced == "mma" ? gpu::MatmulMethod::mma : gpu::MatmulMethod::wgmma, usable, scratch_limit_);
  if (!chosen) {
    fail(ErrorCode::device_unavailable,
         "matmul: $TRANSOM_GPU_PRODUCT is {}, which {} cannot do with this compiler and {} bytes of scratch",
         forced, usable.target, scratch_limit_);
  }
  return *chosen;
}

}  // namespace transom::exec
