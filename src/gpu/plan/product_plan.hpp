// Chooses how a GPU's own kernels compute a product.
#pragma once

#include <optional>
#include <vector>

#include "arch/gpu_limits.hpp"
#include "expr/panels.hpp"
#include "portable/limbs.hpp"

namespace transom::gpu {

enum class ProductMethod {
  sum,     ///< The reducing kernel, for a product with a vector.
  direct,  ///< A thread for each element.
  tiled,
  mma,  ///< This and the next multiply planes of limbs on the tensor cores.
  wgmma,
};

struct ProductPlan {
  ProductMethod method = ProductMethod::sum;
  expr::Panel panel = {};  ///< What one launch takes.
  portable::ProductTile tile{};
  int cluster = 1;
  std::int64_t slice_terms = 0;
  std::int64_t slices = 1;  ///< If there are several, one panel has the whole output.
  double microseconds = 0;  ///< An estimate, for values of full range.
};

/// Where the parts of a plan's scratch begin, after the summaries.
struct ProductScratch {
  std::int64_t partials;
  std::int64_t a_planes;
  std::int64_t b_planes;
  std::int64_t bytes;  ///< 0 if it needs none.
};

[[nodiscard]] inline bool uses_planes(ProductMethod method) { return method >= ProductMethod::mma; }

/// What the portable kernels and the partial results add in.
[[nodiscard]] expr::Type sum_type_of(expr::Product const& product);

[[nodiscard]] ProductScratch scratch_of(expr::Product const& product, ProductPlan const& plan);

/// The tiles that the portable kernel has for a product.
[[nodiscard]] std::vector<portable::ProductTile> product_tiles(expr::Product const& product);

/// How many blocks of the portable kernel a multiprocessor has registers for.
[[nodiscard]] int resident_blocks(portable::ProductTile const& tile, expr::Type sum);

/// Whether the matrices are smaller than any tile.
[[nodiscard]] bool is_tiny(expr::Product const& product);

/// Nothing if the GPU, the dtype or the limit on scratch rules the method out.
[[nodiscard]] std::optional<ProductPlan> plan_product(expr::Product const& product, ProductMethod method,
                                                      arch::GpuLimits const& gpu, std::int64_t scratch_limit);

/// By the quickest method that the GPU has.
[[nodiscard]] ProductPlan plan_product(expr::Product const& product, arch::GpuLimits const& gpu,
                                       std::int64_t scratch_limit);

}  // namespace transom::gpu
