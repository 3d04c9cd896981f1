#include "gpu/matmul/cost.hpp"
#include "gpu/tuning.hpp"

#include <algorithm>
#include <cmath>

#include "math/value.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// That a multiprocessor takes for one multiplication and addition.
double multiply_add_cycles(Type sum) {
  if (is_integer(sum)) return size_of(sum) == 8 ? 1.0 / 14 : 1.0 / 62;
  return (is_complex(sum) ? 8.0 : 1.0) * size_of(part_type(sum)) / 400;
}

double tiled_time(Tuning const& tuning, MatmulPlan const& plan, Type sum, double waves, double memory) {
  MatmulTile const& tile = plan.tile;
  int const word = size_of(sum);
  double const shared_reads =
      matmul_threads / 32.0 * (divide_up(tile.thread_rows * word, 16) + tile.thread_columns * word / 4.0);
  double const cycles_a_term = std::max(tile.rows * tile.columns * multiply_add_cycles(sum), shared_reads) +
                               0.08 * (tile.rows + tile.columns);
  auto const terms = static_cast<double>(round_up<std::int64_t>(std::min(plan.k_per_split, plan.panel.k), 4));
  double const busy =
      waves * (terms * cycles_a_term + 700 + 0.04 * tile.rows * tile.columns) / tuning.cycles_per_microsecond;
  // While a block waits for its loads, only the others on its multiprocessor can work.
  double const together = std::min<double>(waves, resident_blocks(tile, sum));
  double const load_time = 0.5 + (tile.rows + tile.columns) * tile.depth * word / 40e3;
  double const waiting = load_time * std::ceil(terms / tile.depth) * waves / together;
  return std::max({busy, memory, waiting}) + 0.15 * std::min(busy, memory);
}

double waves_of(expr::Matmul const& matmul, MatmulPlan const& plan, arch::GpuLimits const& gpu) {
  return static_cast<double>(divide_up<std::int64_t>(
      output_tiles(matmul, plan) * plan.k_splits * plan.cluster, gpu.multiprocessors));
}

/// Of one item.
double tensor_time(MatmulPlan const& plan, int products, double storing) {
  double const blocks = products * static_cast<double>(plan.k_per_split) / plane_side;
  return plan.method == MatmulMethod::wgmma ? 0.65 * blocks + storing : 0.7 * blocks + storing / 2;
}

double bytes_of(expr::Panel const& panel, expr::Matrices const& stack, std::int64_t rows,
                std::int64_t columns) {
  return static_cast<double>(matrices_in(panel, stack) * rows) * static_cast<double>(columns) *
         size_of(stack.type);
}

double input_bytes(expr::Matmul const& matmul, expr::Panel const& panel) {
  return bytes_of(panel, matmul.a, panel.m, panel.k) + bytes_of(panel, matmul.b, panel.k, panel.n);
}

}  // namespace

BlockSides sides_of(MatmulPlan const& plan) {
  if (plan.method == MatmulMethod::wgmma)
    return {std::int64_t{plane_side} * plan.cluster, std::int64_t{plane_side} * 2};
  if (plan.method == MatmulMethod::mma) return {plane_side, plane_side};
  return {plan.tile.rows, plan.tile.columns};
}

std::int64_t output_tiles(expr::Matmul const& matmul, MatmulPlan const& plan) {
  BlockSides const sides = sides_of(plan);
  return matrices_in(plan.panel, matmul.out) * divide_up(plan.panel.m, sides.rows) *
         divide_up(plan.panel.n, sides.columns);
}

double matmul_microseconds(expr::Matmul const& matmul, ResiduePlan const& plan, MatmulMethod method,
                           arch::GpuLimits const& gpu) {
  MatmulPlan const products = tensor_plan(plan, method);
  double const moved = input_bytes(matmul, plan.panel) +
                       bytes_of(plan.panel, matmul.out, plan.panel.m, plan.panel.n) +
                       static_cast<double>(scratch_of(matmul, plan).bytes);
  double const time = 4 * tuning_for(gpu).launch_microseconds +
                      moved / tuning_for(gpu).bytes_per_microsecond +
                      waves_of(matmul, products, gpu) * tensor_time(products, 1, 2);
  return time * static_cast<double>(panel_count(matmul, plan.panel));
}

double matmul_microseconds(expr::Matmul const& matmul, MatmulPlan const& plan, arch::GpuLimits const& gpu,
                           std::optional<int> pairs) {
  double const memory_rate = tuning_for(gpu).bytes_per_microsecond;
  double const launch_time = tuning_for(gpu).launch_microseconds;
  expr::Panel const& panel = plan.panel;
  double const inputs = input_bytes(matmul, panel);
  double const memory = (inputs + bytes_of(panel, matmul.out, panel.m, panel.n)) / memory_rate;
  double const waves = waves_of(matmul, plan, gpu);

  MatmulScratch const scratch = scratch_of(matmul, plan);
  double time = launch_time;
  if (uses_planes(plan.method)) {
    double const splitting =
        4 * launch_time + (inputs + static_cast<double>(scratch.bytes - scratch.a_planes)) / memory_rate;
    int const word = size_of(matmul.out.type);
    int const products = pairs.value_or(limb_pairs(size_of(matmul.a.type), size_of(matmul.b.type), word));
    // A result of 64 bits is flushed five times, and a narrow one in parts of sectors.
    double const storing = word == 8 ? 60 : word == 4 ? 6 : 9;
    time += splitting + (products == 0 ? 0 : std::max(memory, waves * tensor_time(plan, products, storing)));
  } else {
    time += tiled_time(tuning_for(gpu), plan, sum_type_of(matmul), waves, memory);
  }
  double const adding =
      2 * launch_time + 2 * static_cast<double>(scratch.a_planes - scratch.partials) / memory_rate;
  return time * static_cast<double>(panel_count(matmul, panel)) + (plan.k_splits > 1 ? adding : 0);
}

}  // namespace transom::gpu
