#include "gpu/plan/product_source.hpp"

#include <fmt/format.h>

#include "expr/types.hpp"

namespace transom::gpu {

std::string kernel_source(PortableLaunch const& work) {
  auto const& [a, b, sum, out] = work.types;
  std::string const start = fmt::format(R"(#include "gpu/kernels/{}_product.cuh"
#include "gpu/kernels/product_arithmetic.cuh"
using namespace transom::kernels;

__device__ constexpr ProductTypes types{{.a = Type::{}, .b = Type::{}, .sum = Type::{}, .out = Type::{}}};
)",
                                        work.tile ? "tiled" : "direct", expr::name_of(a), expr::name_of(b),
                                        expr::name_of(sum), expr::name_of(out));
  if (!work.tile) {
    return start + R"(
TRANSOM_KERNEL(product_threads, 4, ProductArguments) {
  direct_product<types, ProductArithmetic<types>>(arguments);
}
)";
  }
  portable::ProductTile const& tile = *work.tile;
  return start + fmt::format(R"(__device__ constexpr ProductTile tile{{.rows = {}, .columns = {}, .depth = {},
  .thread_rows = {}, .thread_columns = {}, .a_along_terms = {}, .b_along_terms = {}, .out_in_runs = {}}};

TRANSOM_KERNEL(product_threads, {}, ProductArguments) {{
  TRANSOM_SHARED(shared, shared_bytes(tile, size_of(types.sum)));
  tiled_product<types, tile, ProductArithmetic<types>>(arguments, shared);
}}
)",
                             tile.rows, tile.columns, tile.depth, tile.thread_rows, tile.thread_columns,
                             tile.a_along_terms, tile.b_along_terms, tile.out_in_runs,
                             resident_blocks(tile, sum));
}

std::string kernel_source(SplitLaunch const& work) {
  return fmt::format(R"(#include "gpu/kernels/split_limbs.cuh"
using namespace transom::kernels;

__device__ constexpr Split split{{.word = {}, .along_terms = {}, .vector = {}}};

TRANSOM_KERNEL(product_threads, 3, SplitArguments) {{ split_limbs<split>(arguments); }}
)",
                     work.split.word, work.split.along_terms, work.split.vector);
}

std::string kernel_source(TensorLaunch const& work) {
  auto const& [a, b, result_bytes, out_word, in_pairs, cluster] = work.shape;
  bool const hopper = work.method == ProductMethod::wgmma;
  return fmt::format(
      R"(#include "gpu/kernels/{0}_product.cuh"
using namespace transom::kernels;

__device__ constexpr TensorShape shape{{
  .a = {{.bytes = {1}, .is_signed = {2}}}, .b = {{.bytes = {3}, .is_signed = {4}}},
  .result_bytes = {5}, .out_word = {6}, .in_pairs = {7}, .cluster = {8}}};

{9}, TensorArguments) {{
  TRANSOM_LAUNCHED_SHARED(shared);
  {0}_product<shape>(arguments, shared);
}}
)",
      hopper ? "wgmma" : "mma", a.bytes, a.is_signed, b.bytes, b.is_signed, result_bytes, out_word, in_pairs,
      cluster,
      hopper ? "TRANSOM_CLUSTER_KERNEL(wgmma_threads, shape.cluster" : "TRANSOM_KERNEL(mma_threads, 2");
}

}  // namespace transom::gpu
