#include "gpu/tile/tile_plan.hpp"

#include <algorithm>
#include <limits>

#include "gpu/tile/cost.hpp"
#include "gpu/tile/staging.hpp"
#include "gpu/tile/tile_map.cuh"

namespace transom::gpu {
namespace {

using namespace kernels;

TileOperand describe_operand(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  LoopNest::Operand const& array = nest.loops.operands[operand];
  ByteRange const range = byte_range(nest.loops.extents, array);
  std::uintptr_t const lowest = nest.address(operand) + range.begin;
  Walk const& walk = tile.walks[operand];
  bool const in_units = operand != output && !nest.stages(operand) && walk.access == Access::shifted;
  bool const moves_back =
      nest.aligned_to != 0 && operand != output && is_input(tile, operand) && walk.feed == Feed::consecutive;
  std::uintptr_t const step = in_units ? 4 : std::min(walk.access_bytes, max_vector_bytes);
  std::uintptr_t const base = nest.stages(operand) || in_units || moves_back
                                  ? round_up(lowest, step)
                                  : lowest / planned_alignment * planned_alignment;
  std::uintptr_t const shifted_load_bytes = walk.access_bytes + (walk.word < 4 ? 4 : 0);

  TileOperand described{};
  described.base = reinterpret_cast<char*>(base);
  described.first = nest.address(operand) - base;
  described.last_load = (described.first + range.end - shifted_load_bytes) / step * step;
  for (int number = 0; number < box.rank; ++number) {
    BoxEdge const& edge = box.edges[number];
    described.stride[number] = array.strides[edge.axis()];
    for (int part = 0; edge.cut && part < edge.part_count; ++part) {
      described.part_stride[tile.edges[number].cut][part] = array.strides[edge.parts[part]];
    }
  }
  return described;
}

void describe_cuts(WordNest const& nest, Box const& box, TilePlan& plan) {
  for (int number = 0; number < box.rank; ++number) {
    BoxEdge const& edge = box.edges[number];
    int const cut = plan.tile.edges[number].cut;
    if (cut == none) continue;
    plan.arguments.extents.cut[cut] = full_extent(nest, edge);
    for (int part = 0; part < edge.part_count; ++part) {
      // Only an axis that is never divided by can be this long.
      auto const extent = std::min<Uint64>(nest.extent(edge.parts[part]), FastDivmod::limit - 1);
      plan.arguments.extents.part[cut][part] = FastDivmod::by(extent);
    }
  }
}

}  // namespace

bool fits(Tile const& tile, arch::GpuLimits const& gpu) {
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    if (pass_count(tile.walks[operand].lanes) > max_passes) return false;
  }
  return tile.threads <= gpu.max_threads_per_block &&
         std::max(max_shared_bytes(tile), tile.shared_bytes) + tile.chain.shared_bytes <=
             gpu.shared_bytes_per_block;
}

std::optional<TilePlan> plan_tiles(WordNest const& nest, Box const& box, Tile const& tile,
                                   std::vector<GridAxis> grid) {
  // A spare digit costs a few instructions; a kernel for each number of digits would cost a compilation.
  grid.resize(round_up<std::size_t>(std::max<std::size_t>(grid.size(), 1), 2), {1, 0, 0, none});
  if (grid.size() > max_grid_rank) return std::nullopt;

  TilePlan plan{tile, {}, 1};
  plan.tile.grid_rank = static_cast<int>(grid.size());
  plan.tile.index_bits = index_bits(nest);
  describe_cuts(nest, box, plan);
  for (int operand = 0; operand < tile.operand_count; ++operand) {
    plan.arguments.operands[operand] = describe_operand(nest, box, tile, operand);
  }
  for (std::size_t at = 0; at < grid.size(); ++at) {
    GridAxis const& digit = grid[at];
    if (digit.count >= static_cast<std::int64_t>(FastDivmod::limit / plan.blocks)) return std::nullopt;
    plan.blocks *= digit.count;
    plan.arguments.extents.grid[at].radix = FastDivmod::by(digit.count);
    if (digit.mirror_side) plan.tile.mirror = static_cast<int>(at);
    if (digit.edge != none) {
      if (digit.step > std::numeric_limits<unsigned>::max()) return std::nullopt;
      // The last group can overhang the axis by almost its whole length.
      if (digit.step * digit.count > std::numeric_limits<unsigned>::max()) plan.tile.index_bits = 64;
      plan.arguments.extents.grid[at].cut_step[tile.edges[digit.edge].cut] = digit.step;
      continue;
    }
    for (int operand = 0; operand < tile.operand_count; ++operand) {
      plan.arguments.operands[operand].grid_stride[at] =
          digit.step == 0 ? 0 : digit.step * nest.stride(operand, digit.axis);
    }
  }
  return plan;
}

std::optional<TilePlan> plan_in_best_order(WordNest const& nest, Box const& box, Tile const& tile,
                                           std::span<GridOrder const> orders, arch::GpuLimits const& gpu) {
  TileTraits const traits = tile_traits(nest, box, tile);
  std::vector<GridAxis> best;
  double least = std::numeric_limits<double>::infinity();
  for (GridOrder const& order : orders) {
    std::vector<GridAxis> grid = make_grid(nest, box, tile, order);
    if (double const cost = order_cost(tuning_for(gpu).tile, nest, box, traits, grid); cost < least) {
      least = cost;
      best = std::move(grid);
    }
  }
  return plan_tiles(nest, box, tile, std::move(best));
}

}  // namespace transom::gpu
