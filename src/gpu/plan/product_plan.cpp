#include "gpu/plan/product_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "gpu/plan/product_cost.hpp"
#include "portable/scalar.hpp"

namespace transom::gpu {
namespace {

using namespace portable;
using expr::Panel;
using expr::Product;

/// For sums of 4 bytes; wider ones get less depth. Those of depth 8 serve few terms too, where the time
/// goes in writing; the last four are for a few columns or a few rows.
constexpr auto product_menu = std::to_array<ProductTile>({
    {128, 128, 8, 8, 8},
    {64, 128, 8, 8, 4},
    {64, 64, 32, 4, 4},
    {32, 32, 32, 2, 2},
    {16, 16, 64, 1, 1},
    {128, 16, 32, 4, 2},
    {256, 4, 32, 4, 1},
    {16, 128, 32, 4, 2},
    {4, 256, 32, 4, 1},
});

/// Halves the batch, or else the longest of these, to a multiple of what the tensor cores take. False if all
/// are as short as that.
bool halve_panel(Panel& panel, std::initializer_list<std::int64_t*> extents) {
  constexpr std::int64_t step = std::int64_t{2} * plane_side;
  if (halve_batch(panel)) return true;
  std::int64_t& longest = *std::ranges::max(extents, {}, [](std::int64_t const* extent) { return *extent; });
  if (longest <= step) return false;
  longest = round_up(divide_up<std::int64_t>(longest, 2), step);
  return true;
}

/// The most that a kernel can number: three axes of the batch, and under 2^31 elements.
Panel launchable_panel(Product const& product) {
  Panel panel = whole(product);
  while (std::ssize(panel.batch) - std::ranges::count(panel.batch, 1) > batch_digits) {
    *std::ranges::min_element(panel.batch, {},
                              [](std::int64_t extent) { return extent == 1 ? INT64_MAX : extent; }) = 1;
  }
  while (matrices_in(panel, product.out) * panel.m * panel.n >= static_cast<std::int64_t>(Divider::limit)) {
    halve_panel(panel, {&panel.m, &panel.n});
  }
  return panel;
}

/// Sets the plan's slices and its estimate. Slices are whole multiples of `step`.
void choose_slices(Product const& product, ProductPlan& plan, std::int64_t step, std::int64_t wanted,
                   arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  plan.slice_terms = round_up(plan.panel.k, step);
  plan.microseconds = product_microseconds(product, plan, gpu);
  if (wanted < 2 || plan.panel != Panel{product.batch, product.m, product.n, plan.panel.k}) return;
  ProductPlan sliced = plan;
  sliced.slice_terms = round_up(divide_up(plan.panel.k, wanted), step);
  sliced.slices = divide_up(plan.panel.k, sliced.slice_terms);
  if (scratch_of(product, sliced).bytes > scratch_limit) return;
  sliced.microseconds = product_microseconds(product, sliced, gpu);
  if (sliced.microseconds < plan.microseconds) plan = sliced;
}

ProductPlan plan_tiled(Product const& product, arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  ProductPlan best{.microseconds = HUGE_VAL};
  Panel const panel = launchable_panel(product);
  for (ProductTile const& tile : product_tiles(product)) {
    ProductPlan plan{.method = ProductMethod::tiled, .panel = panel, .tile = tile};
    // A few blocks on each multiprocessor hide one another's waits.
    choose_slices(product, plan, tile.depth, 4 * gpu.multiprocessors / output_tiles(product, plan), gpu,
                  scratch_limit);
    if (plan.microseconds < best.microseconds) best = plan;
  }
  return best;
}

std::optional<ProductPlan> plan_planes(Product const& product, ProductMethod method,
                                       arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  ProductPlan plan{.method = method, .panel = launchable_panel(product)};
  Panel& panel = plan.panel;
  // Broadcast operands can be so large that the size of their planes would overflow.
  panel.k = std::min<std::int64_t>(panel.k, 1 << 24);
  while (matrices_in(panel, product.out) > 1 << 16) halve_batch(panel);
  // Sums that are cut across panels are read and written again, so the terms are cut only once they are long.
  while (scratch_of(product, plan).bytes > scratch_limit) {
    bool const halved = panel.k <= 8 * std::max(panel.m, panel.n) && halve_panel(panel, {&panel.m, &panel.n});
    if (!halved && !halve_panel(panel, {&panel.m, &panel.n, &panel.k})) return std::nullopt;
  }
  // With an odd number of rows of blocks, the last cluster's second block works for nothing.
  auto const row_blocks = divide_up<std::int64_t>(panel.m, plane_side);
  if (method == ProductMethod::wgmma && (row_blocks % 2 == 0 || row_blocks > 16)) plan.cluster = 2;
  choose_slices(product, plan, plane_side, gpu.multiprocessors / (output_tiles(product, plan) * plan.cluster),
                gpu, scratch_limit);
  return plan;
}

bool has_method(arch::GpuLimits const& gpu, ProductMethod method) {
  return gpu.tensor_cores >=
         (method == ProductMethod::wgmma ? arch::TensorCores::warpgroup : arch::TensorCores::warp);
}

}  // namespace

expr::Type sum_type_of(Product const& product) {
  Type const type = product.out.type;
  if (is_integer(type)) return size_of(type) == 8 ? Type::uint64 : Type::uint32;
  return product.sum_type();
}

ProductScratch scratch_of(Product const& product, ProductPlan const& plan) {
  constexpr std::int64_t alignment = 256;
  Panel const& panel = plan.panel;
  auto const planes = [&](expr::Matrices const& stack, std::int64_t lines) -> std::int64_t {
    if (!uses_planes(plan.method)) return 0;
    return matrices_in(panel, stack) * size_of(stack.type) * round_up<std::int64_t>(lines, plane_side) *
           round_up<std::int64_t>(panel.k, plane_side);
  };
  std::int64_t const partials = plan.slices == 1 ? 0
                                                 : plan.slices * matrices_in(panel, product.out) * panel.m *
                                                       panel.n * size_of(sum_type_of(product));
  std::int64_t const a_planes = alignment + round_up(partials, alignment);
  std::int64_t const b_planes = a_planes + planes(product.a, panel.m);
  std::int64_t const end = b_planes + planes(product.b, panel.n);
  // The last term is room to align the start.
  return {alignment, a_planes, b_planes, end == alignment ? 0 : end + alignment};
}

int resident_blocks(ProductTile const& tile, expr::Type sum) {
  int const loads = divide_up(tile.rows * tile.depth, product_threads) +
                    divide_up(tile.columns * tile.depth, product_threads);
  int const words =
      tile.thread_rows * tile.thread_columns + tile.thread_rows + tile.thread_columns + 2 * loads;
  return std::clamp(65536 / product_threads / (words * size_of(sum) / 4 + 26), 1, 5);
}

std::vector<ProductTile> product_tiles(Product const& product) {
  // The stride of an axis of size 1 is made up, and one of 0 has no runs.
  auto const along_terms = [&](std::int64_t term_stride, std::int64_t line_stride, std::int64_t lines) {
    return lines == 1 || line_stride == 0 || (product.k > 1 && std::abs(term_stride) < std::abs(line_stride))
               ? 1
               : 0;
  };
  int const units = size_of(sum_type_of(product)) / 4;
  std::vector<ProductTile> tiles;
  tiles.reserve(product_menu.size());
  for (ProductTile tile : product_menu) {
    if (tile.thread_rows * tile.thread_columns * units > 64) continue;
    tile.depth = std::max(tile.depth / units, 4);
    tile.a_along_terms = along_terms(product.a.column_stride, product.a.row_stride, product.m);
    tile.b_along_terms = along_terms(product.b.row_stride, product.b.column_stride, product.n);
    tiles.push_back(tile);
  }
  return tiles;
}

bool is_tiny(Product const& product) {
  return std::max({product.m, product.n, product.k}) <= 64 && product.m * product.n <= 256;
}

std::optional<ProductPlan> plan_product(Product const& product, ProductMethod method,
                                        arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  switch (method) {
    case ProductMethod::sum:
      return product.k > 1 ? std::optional(ProductPlan{.method = method, .panel = whole(product)})
                           : std::nullopt;
    case ProductMethod::direct:
      return ProductPlan{.method = method, .panel = launchable_panel(product)};
    case ProductMethod::tiled:
      return plan_tiled(product, gpu, scratch_limit);
    default:
      if (!is_integer(product.out.type) || !has_method(gpu, method)) return std::nullopt;
      return plan_planes(product, method, gpu, scratch_limit);
  }
}

ProductPlan plan_product(Product const& product, arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  auto const by = [&](ProductMethod method) { return plan_product(product, method, gpu, scratch_limit); };
  bool const has_vector = product.m == 1 || product.n == 1;
  if (is_tiny(product) || (has_vector && product.k == 1)) return by(ProductMethod::direct).value();
  if (has_vector) return by(ProductMethod::sum).value();
  ProductPlan const tiled = plan_tiled(product, gpu, scratch_limit);
  std::optional<ProductPlan> const planes =
      by(has_method(gpu, ProductMethod::wgmma) ? ProductMethod::wgmma : ProductMethod::mma);
  return planes && planes->microseconds < tiled.microseconds ? *planes : tiled;
}

}  // namespace transom::gpu
