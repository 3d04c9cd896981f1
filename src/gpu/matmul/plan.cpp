#include "gpu/matmul/plan.hpp"
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include "expr/ir/products.hpp"
#include "gpu/matmul/cost.hpp"
#include "math/value.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;
using expr::Matmul;
using expr::Panel;

/// For sums of 4 bytes; wider ones get less depth. Those of depth 8 serve a short K too, where the time goes
/// in writing; the last four are for a few columns or a few rows.
constexpr auto matmul_menu = std::to_array<MatmulTile>({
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
Panel launchable_panel(Matmul const& matmul) {
  Panel panel = whole(matmul);
  while (std::ssize(panel.batch) - std::ranges::count(panel.batch, 1) > batch_digits) {
    *std::ranges::min_element(panel.batch, {},
                              [](std::int64_t extent) { return extent == 1 ? INT64_MAX : extent; }) = 1;
  }
  while (matrices_in(panel, matmul.out) * panel.m * panel.n >= static_cast<std::int64_t>(FastDivmod::limit)) {
    halve_panel(panel, {&panel.m, &panel.n});
  }
  return panel;
}

/// Sets the plan's split-K and its estimate. The parts of K are whole multiples of `step`.
void choose_split_k(Matmul const& matmul, MatmulPlan& plan, std::int64_t step, std::int64_t wanted,
                    arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  plan.k_per_split = round_up(plan.panel.k, step);
  plan.microseconds = matmul_microseconds(matmul, plan, gpu);
  if (wanted < 2 || plan.panel != Panel{matmul.batch, matmul.m, matmul.n, plan.panel.k}) return;
  MatmulPlan with_split_k = plan;
  with_split_k.k_per_split = round_up(divide_up(plan.panel.k, wanted), step);
  with_split_k.k_splits = divide_up(plan.panel.k, with_split_k.k_per_split);
  if (scratch_of(matmul, with_split_k).bytes > scratch_limit) return;
  with_split_k.microseconds = matmul_microseconds(matmul, with_split_k, gpu);
  if (with_split_k.microseconds < plan.microseconds) plan = with_split_k;
}

MatmulPlan plan_tiled(Matmul const& matmul, arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  MatmulPlan best{.microseconds = HUGE_VAL};
  Panel const panel = launchable_panel(matmul);
  for (MatmulTile const& tile : matmul_tiles(matmul)) {
    MatmulPlan plan{.method = MatmulMethod::tiled, .panel = panel, .tile = tile};
    // A few blocks on each multiprocessor hide one another's waits.
    choose_split_k(matmul, plan, tile.depth, 4 * gpu.multiprocessors / output_tiles(matmul, plan), gpu,
                   scratch_limit);
    if (plan.microseconds < best.microseconds) best = plan;
  }
  return best;
}

/// Halves the plan's panel until its scratch fits, and chooses its cluster. False if it never does.
template <class Plan>
bool fit_planes(Matmul const& matmul, Plan& plan, MatmulMethod method, std::int64_t scratch_limit) {
  Panel& panel = plan.panel;
  // Sums that are cut across panels are read and written again, so K is cut only once it is long.
  while (scratch_of(matmul, plan).bytes > scratch_limit) {
    bool const halved = panel.k <= 8 * std::max(panel.m, panel.n) && halve_panel(panel, {&panel.m, &panel.n});
    if (!halved && !halve_panel(panel, {&panel.m, &panel.n, &panel.k})) return false;
  }
  // With an odd number of rows of blocks, the last cluster's second block works for nothing.
  auto const row_blocks = divide_up<std::int64_t>(panel.m, plane_side);
  if (method == MatmulMethod::wgmma && (row_blocks % 2 == 0 || row_blocks > 16)) plan.cluster = 2;
  return true;
}

/// Queueing both schemes costs small values a few launches, so residues have to gain much for large ones.
void offer_residues(Matmul const& matmul, MatmulPlan& plan, arch::GpuLimits const& gpu,
                    std::int64_t scratch_limit) {
  if (size_of(matmul.out.type) != 8 || plan.k_splits > 1) return;
  std::optional<ResiduePlan> residues = plan_residues(matmul, plan, gpu, scratch_limit);
  if (!residues) return;
  auto const by_limbs = [&](int pairs) { return matmul_microseconds(matmul, plan, gpu, pairs); };
  double const after_splitting = by_limbs(0) + residues->microseconds;
  if (after_splitting > 0.8 * plan.microseconds) return;
  residues->most_pairs = 1;
  while (by_limbs(residues->most_pairs + 1) < after_splitting) ++residues->most_pairs;
  plan.residues = residues;
  plan.microseconds = after_splitting;
}

std::optional<MatmulPlan> plan_planes(Matmul const& matmul, MatmulMethod method, arch::GpuLimits const& gpu,
                                      std::int64_t scratch_limit) {
  MatmulPlan plan{.method = method, .panel = launchable_panel(matmul)};
  // Broadcast operands can be so large that the size of their planes would overflow.
  plan.panel.k = std::min<std::int64_t>(plan.panel.k, 1 << 24);
  while (matrices_in(plan.panel, matmul.out) > 1 << 16) halve_batch(plan.panel);
  if (matmul.modulo.modulus != 0) {
    plan.residues = plan_residues(matmul, plan, gpu, scratch_limit);
    if (!plan.residues) return std::nullopt;
    plan.microseconds = plan.residues->microseconds;
    return plan;
  }
  if (!fit_planes(matmul, plan, method, scratch_limit)) return std::nullopt;
  choose_split_k(matmul, plan, plane_side, gpu.multiprocessors / (output_tiles(matmul, plan) * plan.cluster),
                 gpu, scratch_limit);
  offer_residues(matmul, plan, gpu, scratch_limit);
  return plan;
}

MatmulScratch scratch_with(std::int64_t partials, std::int64_t a_planes, std::int64_t b_planes) {
  constexpr std::int64_t alignment = 256;
  std::int64_t const start = alignment + round_up(partials, alignment);
  std::int64_t const end = start + a_planes + b_planes;
  // The last term is room to align the start.
  return {alignment, start, start + a_planes, end == alignment ? 0 : end + alignment};
}

std::int64_t plane_bytes(Panel const& panel, expr::Matrices const& stack, std::int64_t lines) {
  return matrices_in(panel, stack) * round_up<std::int64_t>(lines, plane_side) *
         round_up<std::int64_t>(panel.k, plane_side);
}

bool has_method(arch::GpuLimits const& gpu, MatmulMethod method) {
  return gpu.tensor_cores >=
         (method == MatmulMethod::wgmma ? arch::TensorCores::warpgroup : arch::TensorCores::warp);
}

}  // namespace

Type sum_type_of(Matmul const& matmul) {
  Type const type = matmul.out.type;
  if (is_integer(type)) return size_of(type) == 8 ? Type::uint64 : Type::uint32;
  return matmul.sum_type();
}

double largest_term(Matmul const& matmul) {
  auto const largest = [](Type type) {
    return std::ldexp(1, 8 * size_of(type) - (is_signed(type) || size_of(type) == 8 ? 1 : 0));
  };
  return matmul.modulo.modulus != 0 ? matmul.modulo.largest_term
                                    : largest(matmul.a.type) * largest(matmul.b.type);
}

MatmulScratch scratch_of(Matmul const& matmul, ResiduePlan const& plan) {
  Panel const& panel = plan.panel;
  std::int64_t const patches = matrices_in(panel, matmul.out) * divide_up<std::int64_t>(panel.m, patch_rows) *
                               divide_up<std::int64_t>(panel.n, patch_columns);
  return scratch_with(plan.moduli * patches * patch_bytes,
                      plan.moduli * plane_bytes(panel, matmul.a, panel.m),
                      plan.moduli * plane_bytes(panel, matmul.b, panel.n));
}

MatmulPlan tensor_plan(ResiduePlan const& plan, MatmulMethod method) {
  return {.method = method,
          .panel = plan.panel,
          .cluster = plan.cluster,
          .k_per_split = round_up<std::int64_t>(plan.panel.k, plane_side),
          .k_splits = plan.moduli};
}

std::optional<ResiduePlan> plan_residues(Matmul const& matmul, MatmulPlan const& plan,
                                         arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  ResiduePlan residues{plan.panel};
  std::int64_t& terms = residues.panel.k;
  terms = divide_up(terms, divide_up<std::int64_t>(terms, most_residue_terms));
  residues.moduli =
      static_cast<int>(expr::small_moduli(largest_term(matmul) * static_cast<double>(terms)).size());
  if (!fit_planes(matmul, residues, plan.method, scratch_limit)) return std::nullopt;
  residues.microseconds = matmul_microseconds(matmul, residues, plan.method, gpu);
  return residues;
}

MatmulScratch scratch_of(Matmul const& matmul, MatmulPlan const& plan) {
  if (plan.residues && matmul.modulo.modulus != 0) return scratch_of(matmul, *plan.residues);
  Panel const& panel = plan.panel;
  auto const planes = [&](expr::Matrices const& stack, std::int64_t lines) -> std::int64_t {
    return uses_planes(plan.method) ? size_of(stack.type) * plane_bytes(panel, stack, lines) : 0;
  };
  std::int64_t const partials = plan.k_splits == 1 ? 0
                                                   : plan.k_splits * matrices_in(panel, matmul.out) *
                                                         panel.m * panel.n * size_of(sum_type_of(matmul));
  MatmulScratch scratch = scratch_with(partials, planes(matmul.a, panel.m), planes(matmul.b, panel.n));
  // The two schemes take turns in the same memory.
  if (plan.residues) scratch.bytes = std::max(scratch.bytes, scratch_of(matmul, *plan.residues).bytes);
  return scratch;
}

int resident_blocks(MatmulTile const& tile, Type sum) {
  int const loads = divide_up(tile.rows * tile.depth, matmul_threads) +
                    divide_up(tile.columns * tile.depth, matmul_threads);
  int const words =
      tile.thread_rows * tile.thread_columns + tile.thread_rows + tile.thread_columns + 2 * loads;
  return std::clamp(65536 / matmul_threads / (words * size_of(sum) / 4 + 26), 1, 5);
}

std::vector<MatmulTile> matmul_tiles(Matmul const& matmul) {
  // The stride of an axis of size 1 is made up, and one of 0 has no runs.
  auto const along_k = [&](std::int64_t term_stride, std::int64_t line_stride, std::int64_t lines) {
    return lines == 1 || line_stride == 0 || (matmul.k > 1 && std::abs(term_stride) < std::abs(line_stride))
               ? 1
               : 0;
  };
  int const units = size_of(sum_type_of(matmul)) / 4;
  std::vector<MatmulTile> tiles;
  tiles.reserve(matmul_menu.size());
  for (MatmulTile tile : matmul_menu) {
    if (tile.thread_rows * tile.thread_columns * units > 64) continue;
    tile.depth = std::max(tile.depth / units, 4);
    tile.a_along_k = along_k(matmul.a.column_stride, matmul.a.row_stride, matmul.m);
    tile.b_along_k = along_k(matmul.b.row_stride, matmul.b.column_stride, matmul.n);
    tiles.push_back(tile);
  }
  return tiles;
}

bool is_tiny(Matmul const& matmul) {
  return std::max({matmul.m, matmul.n, matmul.k}) <= 64 && matmul.m * matmul.n <= 256;
}

std::optional<MatmulPlan> plan_matmul(Matmul const& matmul, MatmulMethod method, arch::GpuLimits const& gpu,
                                      std::int64_t scratch_limit) {
  if (matmul.modulo.modulus != 0 && !uses_planes(method)) return std::nullopt;
  switch (method) {
    case MatmulMethod::sum:
      return matmul.k > 1 ? std::optional(MatmulPlan{.method = method, .panel = whole(matmul)})
                          : std::nullopt;
    case MatmulMethod::direct:
      return MatmulPlan{.method = method, .panel = launchable_panel(matmul)};
    case MatmulMethod::tiled:
      return plan_tiled(matmul, gpu, scratch_limit);
    default:
      if (!is_integer(matmul.out.type) || !has_method(gpu, method)) return std::nullopt;
      return plan_planes(matmul, method, gpu, scratch_limit);
  }
}

MatmulPlan plan_matmul(Matmul const& matmul, arch::GpuLimits const& gpu, std::int64_t scratch_limit) {
  auto const by = [&](MatmulMethod method) { return plan_matmul(matmul, method, gpu, scratch_limit); };
  MatmulMethod const on_tensor_cores =
      has_method(gpu, MatmulMethod::wgmma) ? MatmulMethod::wgmma : MatmulMethod::mma;
  if (matmul.modulo.modulus != 0) return by(on_tensor_cores).value();
  bool const has_vector = matmul.m == 1 || matmul.n == 1;
  if (is_tiny(matmul) || (has_vector && matmul.k == 1)) return by(MatmulMethod::direct).value();
  if (has_vector) return by(MatmulMethod::sum).value();
  MatmulPlan const tiled = plan_tiled(matmul, gpu, scratch_limit);
  std::optional<MatmulPlan> const planes = by(on_tensor_cores);
  return planes && planes->microseconds < tiled.microseconds ? *planes : tiled;
}

namespace {

/// A BLAS takes one axis of a batch at a time.
expr::Panel blas_panel(expr::Matmul const& matmul) {
  expr::Panel panel = whole(matmul);
  if (matmul.batch.empty()) return panel;
  std::ranges::fill(panel.batch, 1);
  std::size_t const axis = std::ranges::max_element(matmul.batch) - matmul.batch.begin();
  auto const forwards = [&](expr::Matrices const* stack) { return stack->batch_strides[axis] >= 0; };
  if (std::ranges::all_of(std::array{&matmul.out, &matmul.a, &matmul.b}, forwards))
    panel.batch[axis] = matmul.batch[axis];
  return panel;
}

}  // namespace

std::optional<expr::Panel> plan_blas(expr::Matmul const& matmul) {
  if (math::is_integer(matmul.out.type) || matmul.m == 1 || matmul.n == 1 || is_tiny(matmul))
    return std::nullopt;
  expr::Panel const panel = blas_panel(matmul);
  double const multiplications = static_cast<double>(matrices_in(panel, matmul.out) * matmul.m * matmul.n) *
                                 static_cast<double>(matmul.k);
  return panel_count(matmul, panel) == 1 || multiplications >= 1e8 ? std::optional(panel) : std::nullopt;
}

}  // namespace transom::gpu
