#include "gpu/plan/lanes.hpp"

#include <algorithm>
#include <limits>

#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

/// After so many rows, a shifted operand's alignment repeats whatever its strides; 0 if it need not.
int alignment_period(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  if (walk.access != Access::shifted || tile.rank - walk.run_rank != 1) return 0;
  int const cut = tile.edges[walk.order[tile.rank - 1]].cut;
  if (cut != none && walk.parts[cut] != 1) return 0;
  return (operand == output ? std::max(tile.window, sector_bytes) : chunk_bytes) / tile.word;
}

Lanes choose_lanes(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  int const period = alignment_period(tile, operand);
  // Working a shift out costs about half as much as the rest of a pass.
  int const shift_cost = walk.access == Access::shifted ? 2 : 0;
  Lanes best{};
  int least = std::numeric_limits<int>::max();
  int const fewest = divide_up(walk.accesses, tile.threads);
  for (int pieces = fewest; pieces < fewest + 4; ++pieces) {
    // A piece is whole sectors, and at least a cache line. Bytes want two: each row in a warp has its own
    // shift and can add a bank conflict to all sixteen reads of a chunk.
    int const along = pieces == 1 ? walk.accesses : round_up(divide_up(walk.accesses, pieces), 2);
    if (pieces > 1 && along < (operand == output && tile.word == 1 ? 16 : 8)) break;
    int const most = std::min(tile.threads / along, walk.rows);
    for (int const down : {most, period == 0 ? 0 : most / period * period}) {
      if (down == 0) continue;
      Lanes const lanes{along, down, divide_up(walk.accesses, along), divide_up(walk.rows, down),
                        period != 0 && down % period == 0 ? 1 : 0};
      int const cost =
          4 * pass_count(lanes) + shift_cost * (lanes.steady != 0 ? lanes.passes_along : pass_count(lanes));
      if (cost < least) {
        least = cost;
        best = lanes;
      }
    }
  }
  return best;
}

}  // namespace

void set_threads(Tile& tile, int threads) {
  tile.threads = threads;
  for (int operand = 0; operand < tile.operand_count; ++operand)
    tile.walks[operand].lanes = choose_lanes(tile, operand);
}

int resident_blocks(Tile const& tile, arch::GpuLimits const& gpu) {
  int registers = 0;
  int shared = 1024;  // The driver's own.
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    Walk const& walk = tile.walks[operand];
    bool const shifted = walk.access == Access::shifted;
    int const per_load = divide_up(walk.access_bytes, 4) + (shifted ? 1 : 0);
    registers = std::max(registers, per_load * pass_count(walk.lanes) + (shifted ? 16 : 8));
    shared += walk.rows * walk.run_bytes / 24 * 25;
  }
  // Registers come in eights, and below 32 the kernel would spill.
  registers = round_up(std::max(registers, 32), 8);
  return std::max(1, std::min({gpu.max_threads_per_multiprocessor / tile.threads,
                               gpu.registers_per_multiprocessor / (registers * tile.threads),
                               gpu.shared_bytes_per_multiprocessor / shared}));
}

}  // namespace transom::gpu
