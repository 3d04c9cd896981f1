#include "gpu/plan/cost.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/plan/lanes.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

/// The share of the output's runs that have a ragged end.
double ragged_share(Tile const& tile, TileTraits const& traits) {
  return tile.window == 0 ? 1 : traits.out.run_bytes / traits.out.line_bytes;
}

/// The time if memory is the limit.
double memory_time(Tile const& tile, TileTraits const& traits) {
  double const split_sectors = traits.out.alignment < sector_bytes
                                   ? ragged_share(tile, traits) * sector_bytes / traits.out.run_bytes
                                   : 0;
  // Long runs are a little better; but below a cache line read, or 64 bytes written, the loss is steep.
  double const short_reads =
      0.002 * 256 / traits.in.run_bytes + 0.02 * std::max(0.0, 128 / traits.in.run_bytes - 1);
  double const short_writes =
      0.0041 * 256 / traits.out.run_bytes + 0.02 * std::max(0.0, 64 / traits.out.run_bytes - 1);
  Walk const& in = tile.walks[input];
  bool const narrow_accesses = std::min(in.access_bytes, tile.walks[output].access_bytes) < chunk_bytes;
  // Blocks that are soon done keep the accesses of the whole GPU close together.
  double const chunks_per_thread = 1.0 * pass_count(in.lanes) * in.access_bytes / chunk_bytes;
  double const lifetime = 0.0018 * std::max(0.0, std::log2(traits.bytes / 4096)) +
                          0.0103 * std::log2(1 + chunks_per_thread) + 0.0042 * 256 / tile.threads;
  return 1 + 0.5 * split_sectors + 0.026 * traits.halo + short_reads + short_writes +
         (narrow_accesses ? 0.01 : 0) + lifetime;
}

/// The divisions that it takes to find a row.
int row_divisions(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  return std::max(0, tile.rank - walk.run_rank - 1) + std::max(0, std::ranges::max(walk.parts) - 1);
}

double instructions_per_thread(Tile const& tile, TileTraits const& traits) {
  Walk const& in = tile.walks[input];
  bool const funnelled = in.access == Access::shifted && tile.word < 4;
  double load = 8 + 6.0 * row_divisions(tile, input) + (in.access == Access::shifted ? 2 : 0);
  if (funnelled) load += in.lanes.steady != 0 ? 25 : 45;

  Walk const& out = tile.walks[output];
  int const words = out.access_bytes / tile.word;
  int const carries = std::max(0, out.run_rank - 1);
  double store = 8 + 3.1 * row_divisions(tile, output) + words * (1.5 + 0.8 * carries);
  double ends = 0;
  if (out.access == Access::shifted) {
    store += words * ((out.lanes.steady != 0 ? 0 : 0.7) + 2.2 * carries);
    ends = 64 * ragged_share(tile, traits) * divide_up(out.rows * words, tile.threads);
  }
  double const start = 58 + 8.7 * traits.grid_axes + (funnelled ? 30 : 0);
  return start + load * pass_count(in.lanes) + store * pass_count(out.lanes) + ends;
}

/// The time if the multiprocessors are the limit.
double issue_time(Tile const& tile, TileTraits const& traits, arch::GpuLimits const& gpu) {
  constexpr double instructions_per_chunk_copied = 300;
  double const bytes = traits.bytes * traits.fill;
  double const busy = instructions_per_thread(tile, traits) * tile.threads * chunk_bytes /
                      (bytes * instructions_per_chunk_copied);
  // While one block waits for its loads, only the others can issue; and about 10 KiB are always on their way.
  return busy + (0.82 * busy + 10350 / bytes) / resident_blocks(tile, gpu);
}

}  // namespace

double tile_cost(Tile const& tile, TileTraits const& traits, arch::GpuLimits const& gpu) {
  // A smooth maximum: near the point where they balance, each limit costs the other a little.
  auto const eighth_power = [](double x) { return x * x * x * x * x * x * x * x; };
  double const steady = std::pow(
      eighth_power(memory_time(tile, traits)) + eighth_power(issue_time(tile, traits, gpu)), 1.0 / 8);
  double const last_wave = gpu.multiprocessors / traits.tiles;
  return steady * (1 + last_wave);
}

double order_cost(WordNest const& nest, Box const& box, TileTraits const& traits,
                  std::span<GridAxis const> grid) {
  constexpr double mebibyte = 1 << 20;
  auto const stretch = [&](int operand, double bytes) {
    return stretch_bytes(nest, box, grid, bytes / traits.bytes, operand);
  };
  // About 16 MiB stay in L2. If a tile's neighbour has not come by then, what the two share is fetched again.
  auto const forgotten = [&](int operand) {
    return std::pow(stretch(operand, traits.bytes) / stretch(operand, 16 * mebibyte), 3);
  };
  double const overfetch =
      (256 - traits.in.alignment) / std::max(traits.in.run_bytes, 64.0);  // L2 reads 256 bytes.
  // DRAM is at its best on long stretches, above all of what L2 writes back.
  return 0.057 * overfetch * forgotten(input) + 0.13 * traits.halo * forgotten(output) +
         0.05 * std::sqrt(256 / stretch(output, 16 * mebibyte)) +
         0.011 * std::sqrt(256 / stretch(input, mebibyte)) - 0.0017 * std::log2(stretch(output, mebibyte)) -
         0.0009 * std::log2(std::max(stretch(output, 4 * mebibyte), stretch(input, 4 * mebibyte)));
}

}  // namespace transom::gpu
