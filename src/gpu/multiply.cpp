#include "gpu/multiply.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "gpu/blas.hpp"
#include "gpu/plan/product_source.hpp"
#include "gpu/reduce.hpp"
#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"
#include "portable/scalar.hpp"

namespace transom::gpu {
namespace {

using expr::Product;
using ScratchSource = std::function<std::byte*(std::size_t)>;

class QueueLauncher final : public ProductLauncher {
 public:
  QueueLauncher(Queue const& queue, ScratchSource const& scratch) : queue_(queue), scratch_(scratch) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return scratch_(bytes); }
  void clear(std::byte* data, std::size_t bytes) override {
    queue_.driver().fill(data, {}, bytes, queue_.stream());
  }
  void reduce(expr::Reduction const& step) override { gpu::reduce(queue_, step, scratch_); }
  void launch(PortableLaunch const& work) override { run(work, portable::product_threads, {}); }
  void launch(SplitLaunch const& work) override { run(work, portable::product_threads, {}); }

  void launch(TensorLaunch const& work) override {
    if (work.method == ProductMethod::mma)
      return run(work, portable::mma_threads, {portable::mma_shared_bytes});
    run(work, portable::wgmma_threads, {portable::wgmma_shared_bytes, "a"});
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
std::optional<ProductPlan> forced_plan(Product const& product, arch::GpuLimits const& gpu,
                                       std::int64_t scratch_limit) {
  char const* const value = std::getenv("TRANSOM_GPU_PRODUCT");
  std::string_view const name = value != nullptr ? value : "";
  if (name.empty()) return std::nullopt;
  if (name == "portable") {
    arch::GpuLimits plain = gpu;
    plain.tensor_cores = arch::TensorCores::none;
    return plan_product(product, plain, scratch_limit);
  }
  if (name != "wgmma" && name != "mma") {
    fail(ErrorCode::invalid_argument, "matmul: $TRANSOM_GPU_PRODUCT is '{}', not wgmma, mma or portable",
         name);
  }
  if (!portable::is_integer(product.out.type)) return std::nullopt;
  std::optional<ProductPlan> plan =
      plan_product(product, name == "mma" ? ProductMethod::mma : ProductMethod::wgmma, gpu, scratch_limit);
  if (!plan) {
    fail(ErrorCode::device_unavailable,
         "matmul: $TRANSOM_GPU_PRODUCT is {}, which {} cannot do in {} bytes of scratch", name, gpu.target,
         scratch_limit);
  }
  return plan;
}

/// A BLAS takes one axis of a batch at a time.
expr::Panel blas_panel(Product const& product) {
  expr::Panel panel = whole(product);
  if (product.batch.empty()) return panel;
  std::ranges::fill(panel.batch, 1);
  std::size_t const axis = std::ranges::max_element(product.batch) - product.batch.begin();
  auto const forwards = [&](expr::Matrices const* stack) { return stack->batch_strides[axis] >= 0; };
  if (std::ranges::all_of(std::array{&product.out, &product.a, &product.b}, forwards))
    panel.batch[axis] = product.batch[axis];
  return panel;
}

/// False if there is no BLAS, or our own kernels are quicker: for a vector, tiny matrices or many short
/// calls.
bool multiply_by_blas(Queue const& queue, Product const& product) {
  if (portable::is_integer(product.out.type) || product.m == 1 || product.n == 1 || is_tiny(product))
    return false;
  expr::Panel const panel = blas_panel(product);
  double const multiplications =
      static_cast<double>(matrices_in(panel, product.out) * product.m * product.n) *
      static_cast<double>(product.k);
  Blas const* const blas =
      panel_count(product, panel) == 1 || multiplications >= 1e8 ? queue.blas() : nullptr;
  if (blas == nullptr) return false;

  for_each_panel(product, panel, [&](Product const& part, expr::Panel const& /*corner*/) {
    blas->multiply(part, queue.stream());
  });
  return true;
}

}  // namespace

void multiply(Queue const& queue, Product const& product, std::int64_t scratch_limit,
              ScratchSource const& scratch) {
  std::optional<ProductPlan> const forced = forced_plan(product, queue.limits(), scratch_limit);
  if (!forced && multiply_by_blas(queue, product)) return;
  QueueLauncher launcher(queue, scratch);
  launch_product(product, forced ? *forced : plan_product(product, queue.limits(), scratch_limit),
                 queue.limits(), launcher);
}

std::optional<std::string> blas_description(Device device) {
  std::string const library = Runtime::of(device).driver().find_blas(device.index());
  return library.empty() ? std::nullopt : std::optional(library);
}

}  // namespace transom::gpu
