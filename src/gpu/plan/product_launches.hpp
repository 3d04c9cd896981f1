// Turns the plan of a product into launches, for a GPU or the emulator.
#pragma once

#include <cstddef>

#include "gpu/plan/product_plan.hpp"

namespace transom::gpu {

struct PortableLaunch {
  portable::ProductTypes types;
  std::optional<portable::ProductTile> tile;  ///< None for the direct kernel.
  portable::ProductArguments arguments;
  unsigned blocks;
};

struct SplitLaunch {
  portable::Split split;
  portable::SplitArguments arguments;
  unsigned blocks;
};

struct TensorLaunch {
  ProductMethod method;
  portable::TensorShape shape;
  portable::TensorArguments arguments;
  unsigned blocks;
};

class ProductLauncher {
 public:
  virtual ~ProductLauncher() = default;

  /// It lasts until the product has been queued.
  [[nodiscard]] virtual std::byte* scratch(std::size_t bytes) = 0;
  virtual void clear(std::byte* data, std::size_t bytes) = 0;
  virtual void reduce(expr::Reduction const& step) = 0;
  virtual void launch(PortableLaunch const& work) = 0;
  virtual void launch(SplitLaunch const& work) = 0;
  virtual void launch(TensorLaunch const& work) = 0;
};

void launch_product(expr::Product const& product, ProductPlan const& plan, arch::GpuLimits const& gpu,
                    ProductLauncher& launcher);

}  // namespace transom::gpu
