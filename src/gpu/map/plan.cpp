#include "gpu/map/plan.hpp"
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>
#include "gpu/map/program.hpp"
#include "gpu/tile/cost.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"
#include "gpu/tile/word_nest.hpp"
#include "os/fail.hpp"

namespace transom::gpu {

static_assert(expr::max_step_inputs < kernels::max_tile_operands &&
              expr::max_step_scalars <= kernels::max_scalars);

namespace {

using namespace kernels;

/// The copy from one input to the output, as far as the search for boxes cares.
WordNest two_sides(WordNest const& nest, int input) {
  return {.loops = {nest.loops.extents, {nest.loops.output(), nest.loops.operands[input]}},
          .orders = {nest.orders[output], nest.orders[input]},
          .staged = {1}};
}

/// A staged input whose innermost axis is neither the output's nor the largest staged input's.
std::optional<int> third_layout(WordNest const& nest) {
  for (int const operand : nest.staged) {
    auto const differs_from = [&](int other) { return nest.orders[operand][0] != nest.orders[other][0]; };
    if (differs_from(output) && differs_from(nest.staged[0])) return operand;
  }
  return std::nullopt;
}

/// How many wide inputs run along the output but are aligned otherwise, as the slices of a stencil are.
int inputs_out_of_step(WordNest const& nest) {
  int count = 0;
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    if (nest.word(operand) != nest.word() || nest.word() < 4 || nest.stride(operand, 0) != nest.word())
      continue;
    std::uint64_t apart = nest.address(operand) - nest.address(output);
    for (int axis = 1; axis < nest.rank(); ++axis)
      apart |= nest.stride(operand, axis) - nest.stride(output, axis);
    count += apart % max_vector_bytes != 0 ? 1 : 0;
  }
  return count;
}

/// The outer axes along which one input is another, a few steps on, as the slices of a stencil are.
AxisSet shifted_axes(WordNest const& nest) {
  constexpr std::int64_t farthest = 4;
  AxisSet axes;
  for (int operand = 2; operand < nest.operand_count(); ++operand) {
    for (int other = 1; other < operand; ++other) {
      if (nest.loops.operands[operand].strides != nest.loops.operands[other].strides) continue;
      std::int64_t const apart =
          std::abs(static_cast<std::int64_t>(nest.address(operand) - nest.address(other)));
      for (int axis = 1; axis < nest.rank(); ++axis) {
        std::int64_t const stride = std::abs(nest.stride(operand, axis));
        axes[axis] =
            axes[axis] || (stride != 0 && apart % stride == 0 && apart != 0 && apart / stride <= farthest);
      }
    }
  }
  return axes;
}

/// A thread that has the same columns in all its rows loads a broadcast row only once.
Tile with_idle_passes(WordNest const& nest, Box const& box, Tile tile) {
  Walk const& out = tile.walks[output];
  if ((out.access == Access::shifted && out.lanes.steady == 0) || out.lanes.passes_down == 1 ||
      !std::has_single_bit<unsigned>(out.lanes.passes_along))
    return tile;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    auto const stays = [&](int edge) {
      return std::ranges::all_of(box.edges[edge].axes(),
                                 [&](int axis) { return nest.stride(operand, axis) == 0; });
    };
    if (!is_staged(tile, operand) && std::all_of(out.order + out.run_rank, out.order + tile.rank, stays))
      tile.walks[operand].idle_passes =
          static_cast<int>(std::bit_ceil<unsigned>(pass_count(out.lanes))) - out.lanes.passes_along;
  }
  return tile;
}

/// Cuts over as many axes as they can take, of `words` together.
Box flat_box(WordNest const& nest, int words) {
  Box box;
  for (int axis = 0; words > 1;) {
    BoxEdge& edge = box.edges[box.rank++] = {.cut = true, .parts = {axis++}};
    while (axis < nest.rank() && can_take_part(nest, edge, axis)) edge.parts[edge.part_count++] = axis++;
    bool const last = axis == nest.rank() || box.rank == max_cuts;
    edge.extent = last ? words
                       : static_cast<int>(std::min<std::uint64_t>(
                             words, std::bit_ceil<std::uint64_t>(full_extent(nest, edge))));
    words /= edge.extent;
  }
  return box;
}

}  // namespace

void for_each_map_box(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit) {
  // Sizes count half of all the bytes that move, as a copy's do.
  double half = 0;
  for (int operand = 0; operand < nest.operand_count(); ++operand) half += nest.traffic(operand) / 2;
  auto const in_output_bytes = [&](int bytes) { return static_cast<int>(bytes / half) * nest.word(); };
  BoxSizes const box_sizes{in_output_bytes(sizes.min_bytes), in_output_bytes(sizes.max_bytes)};
  WordNest const sides = two_sides(nest, nest.staged.empty() ? output : nest.staged[0]);
  auto const offer = [&](Box const& box) {
    if (!box.elastic) visit(box);
  };
  for_each_box(sides, box_sizes, offer);

  std::optional<int> const third = third_layout(nest);
  for (int depth = 4; third && depth <= 64; depth *= 2) {
    for_each_box(sides, {box_sizes.min_bytes / depth, box_sizes.max_bytes / depth}, [&](Box box) {
      int const axis = first_axis_outside(nest, *third, box.axes());
      if (axis == none || box.rank == max_box_rank || depth >= 2 * nest.extent(axis)) return;
      bool const whole = nest.extent(axis) <= depth;
      box.edges[box.rank++] = {
          .extent = whole ? static_cast<int>(nest.extent(axis)) : depth, .cut = !whole, .parts = {axis}};
      offer(box);
    });
  }
}

bool unrolls(Tile const& tile, int words) {
  return pass_count(tile.walks[output].lanes) <= max_passes && static_cast<int>(thread_words(tile)) <= words;
}

ProgramPlan plan_generic_map(LoopNest const& nest, int warp_size) {
  constexpr int threads = 256;
  LoopNest padded = nest;
  while (padded.rank() < max_parts) {
    padded.extents.push_back(1);
    for (LoopNest::Operand& operand : padded.operands) operand.strides.push_back(0);
  }
  WordNest words = make_program_nest(padded);
  words.staged.clear();
  Box const box = flat_box(words, threads);
  Tile tile = make_generic_tile(words, box);
  set_threads(tile, threads, warp_size);
  std::optional<TilePlan> const plan = plan_tiles(words, box, tile, make_grid(words, box, tile, {0, 0}));
  if (!plan)
    fail(ErrorCode::invalid_argument, "evaluate: {} elements are too many for one GPU launch", nest.size());
  return ProgramPlan(*plan);
}

WordNest make_map_nest(expr::Map const& step) {
  WordNest nest = make_program_nest(step.nest);
  nest.vector_bytes =
      std::min(nest.vector_bytes, std::max(1, words_per_thread(step.program) / 2) * nest.word());
  // Each such input is loaded by words, and the wider a thread's share, the more cache lines each load
  // touches.
  if (inputs_out_of_step(nest) > 2) nest.vector_bytes = std::min(nest.vector_bytes, 2 * nest.word());
  return nest;
}

void score_map_tiles(WordNest const& nest, expr::Program const& program, arch::GpuLimits const& gpu,
                     ScoreVisitor const& visit) {
  std::optional<Mirror> const mirror = find_mirror(nest.loops);
  AxisSet const shifted = shifted_axes(nest);
  int const words = words_per_thread(program);
  TileVisitor const score = [&](Box const& box, Tile const& plain) {
    if (!unrolls(plain, words)) return;
    Tile const tile = with_idle_passes(nest, box, plain);
    // Half of the loads of mirrored tiles come from L2, so a vector for each thread leaves too few on their
    // way from memory.
    bool const thin = box.words() * nest.word() < 2 * max_vector_bytes * tile.threads;
    double penalty = !mirror ? 1 : !is_symmetric(box, *mirror) ? 1.3 : thin ? 1.02 : 1;
    // L1 serves the rows that the slices of a stencil share, if a tile has them and a thread enough to load.
    for (int axis = 1; axis < nest.rank(); ++axis) {
      if (shifted[axis])
        penalty *= 1 + 0.5 / std::min(box.side(axis), 16) + 0.8 / std::min(thread_words(tile), 16U);
    }
    visit(box, tile,
          penalty * tile_cost(tuning_for(gpu).tile, tile, tile_traits(nest, box, tile), gpu,
                              program_registers(program, tile)));
  };
  for_each_map_box(nest, {.min_bytes = 3 << 10, .max_bytes = 50 << 10},
                   [&](Box const& box) { for_each_block_size(nest, box, gpu, score); });
}

std::vector<GridOrder> map_orders(WordNest const& nest) {
  std::vector<GridOrder> orders(grid_orders.begin(),
                                nest.rank() <= 2 ? grid_orders.begin() + 2 : grid_orders.end());
  // Three layouts leave short runs, which neighbouring blocks must make up to what L2 fetches.
  if (third_layout(nest)) orders.push_back({256, 256});
  std::optional<Mirror> const mirror = find_mirror(nest.loops);
  for (GridOrder& order : orders) order.mirror = mirror;
  return orders;
}

ProgramPlan plan_map(expr::Map const& step, arch::GpuLimits const& gpu) {
  if (step.nest.size() <= small_words) return plan_generic_map(step.nest, gpu.warp_size);
  WordNest const nest = make_map_nest(step);
  BestTile best;
  score_map_tiles(nest, step.program, gpu, std::bind_front(&BestTile::consider, &best));
  std::optional<TilePlan> const plan =
      best.tile ? plan_in_best_order(nest, best.box, *best.tile, map_orders(nest), gpu) : std::nullopt;
  return plan ? ProgramPlan(*plan) : plan_generic_map(step.nest, gpu.warp_size);
}

}  // namespace transom::gpu
