#include "gpu/tile/lanes.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "gpu/tile/tile_map.cuh"

namespace transom::gpu {
namespace {

using namespace kernels;

/// After so many rows, a shifted operand's alignment repeats whatever its strides; 0 if it need not.
int alignment_period(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  if (walk.access != Access::shifted || tile.rank - walk.run_rank != 1) return 0;
  int const cut = tile.edges[walk.order[tile.rank - 1]].cut;
  if (cut != none && walk.parts[cut] != 1) return 0;
  return (operand == output ? std::max(tile.window, sector_bytes) : max_vector_bytes) / walk.word;
}

/// Whether the output's rows are shifted, and neighbouring bytes in shared memory. Each such row in a warp
/// can add a bank conflict to all sixteen reads of a vector, unless the rows are spread out.
/// The layout that goes with that has a costly index, which only steady lanes can afford.
bool wants_spread(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  if (operand != output || walk.word != 1 || walk.access != Access::shifted || walk.run_rank == tile.rank)
    return false;
  return std::ranges::any_of(std::span(tile.walks, tile.operand_count).subspan(1), [&](Walk const& in) {
    return in.feed == Feed::staged && in.word == 1 && in.order[0] == walk.order[walk.run_rank];
  });
}

Lanes choose_lanes(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  int const period = alignment_period(tile, operand);
  bool const spread = wants_spread(tile, operand);
  // A pass costs 4; working a shift out, half as much; and so do the conflicts of rows that are not spread.
  auto const cost = [&](Lanes const& lanes) {
    int const shifts = walk.access != Access::shifted ? 0
                       : lanes.steady != 0            ? lanes.passes_along
                                                      : pass_count(lanes);
    return 2 * shifts +
           (spread && lanes.spread == 0 && lanes.along < tile.warp_size ? 6 : 4) * pass_count(lanes);
  };
  Lanes best{};
  int const fewest = divide_up(walk.accesses, tile.threads);
  for (int pieces = fewest; pieces < fewest + 4; ++pieces) {
    // A piece is whole sectors, and at least a cache line.
    int const along = pieces == 1 ? walk.accesses : round_up(divide_up(walk.accesses, pieces), 2);
    if (pieces > 1 && along < 8) break;
    int const most = std::min(tile.threads / along, walk.rows);
    for (int const multiple : {1, std::max(period, 1)}) {
      int const down = most / multiple * multiple;
      if (down == 0) continue;
      bool const steady = period != 0 && down % period == 0;
      Lanes const lanes{.along = along,
                        .down = down,
                        .passes_along = divide_up(walk.accesses, along),
                        .passes_down = divide_up(walk.rows, down),
                        .steady = steady ? 1 : 0,
                        .spread = spread && steady ? 1 : 0,
                        .stacked = 0};
      if (best.along == 0 || cost(lanes) < cost(best)) best = lanes;
    }
  }
  return best;
}

}  // namespace

void set_threads(Tile& tile, int threads, int warp_size) {
  tile.threads = threads;
  tile.warp_size = warp_size;
  for (int operand = 0; operand < tile.operand_count; ++operand) {
    if (operand == output || is_staged(tile, operand))
      tile.walks[operand].lanes = choose_lanes(tile, operand);
  }
}

int live_passes(Tile const& tile) {
  return pass_count(tile.walks[output].lanes) - std::popcount(tile.chain.dead_passes);
}

int loads_per_thread(Tile const& tile, int operand) {
  if (is_staged(tile, operand)) return pass_count(tile.walks[operand].lanes);
  return divide_up(live_passes(tile), 1 << std::popcount<unsigned>(tile.walks[operand].idle_passes)) *
         (tile.walks[operand].access == Access::words ? vector_words(tile) : 1);
}

int loading_registers(Tile const& tile) {
  int registers = tile.reduction.aligned_to != 0 && tile.stores == 0 ? 16 : 0;
  for (int operand = 1; operand < first_store(tile); ++operand) {
    Walk const& walk = tile.walks[operand];
    bool const shifted = walk.access == Access::shifted;
    bool const held = is_staged(tile, operand) || walk.access != Access::words || walk.idle_passes != 0;
    int const per_load = divide_up(walk.access_bytes, 4) + (shifted ? 1 : 0);
    if (goes_by_words(tile, operand))
      registers +=
          per_load * (held ? loads_per_thread(tile, operand) : vector_words(tile)) + (shifted ? 8 : 0);
  }
  return registers;
}

int resident_blocks(Tile const& tile, arch::GpuLimits const& gpu, int program_registers) {
  int shared = tile.chain.shared_bytes;
  for (Walk const& walk : std::span(tile.walks, tile.operand_count).subspan(1))
    shared += walk.rows * walk.run_bytes / 24 * 25;
  // Registers come in eights, and below 32 the kernel would spill.
  int const registers = round_up(std::max(8 + program_registers + loading_registers(tile), 32), 8);
  hardware::BlockUse const block{.threads = tile.threads, .registers = registers, .shared_bytes = shared};
  return std::max(1, hardware::occupancy(gpu, block).blocks_per_sm);
}

}  // namespace transom::gpu
