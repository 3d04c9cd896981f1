#include "gpu/plan/cost.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/plan/lanes.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;
constexpr int input = 1;

/// The bytes of the aligned blocks that a run touches but does not fill, for each byte that it moves.
double overhang(SideTraits const& side, int block_bytes) {
  return std::max(0, block_bytes - side.alignment) / std::max(side.run_bytes, block_bytes / 4.0);
}

/// The share of the output's runs that have a ragged end.
double ragged_share(Tile const& tile, TileTraits const& traits) {
  return tile.window == 0 ? 1 : traits.out.run_bytes / traits.out.line_bytes;
}

/// The time if memory is the limit.
double memory_time(Tile const& tile, TileTraits const& traits) {
  SideTraits windows = traits.out;
  windows.alignment = std::max(windows.alignment, tile.window);
  double const split_sectors = traits.out.alignment < sector_bytes
                                   ? ragged_share(tile, traits) * sector_bytes / traits.out.run_bytes
                                   : 0;
  Walk const& in = tile.walks[input];
  double const chunks_in_flight = 1.0 * pass_count(in.lanes) * in.access_bytes / chunk_bytes;
  return 0.996 + 1.25 * split_sectors + 0.057 * traits.halo +
         0.0073 * overhang(traits.in, 256) +  // L2 fetches 256 bytes at a time.
         0.012 * overhang(windows, 64) +      // DRAM writes 64.
         0.0044 * 256 / traits.out.run_bytes +
         // Short-lived blocks keep the accesses of the whole GPU close together.
         0.0034 * std::max(0.0, std::log2(traits.bytes / 4096)) + 0.008 * std::log2(1 + chunks_in_flight) +
         0.0035 * 256 / tile.threads;
}

/// The divisions that it takes to find a row.
int row_divisions(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  return std::max(0, tile.rank - walk.run_rank - 1) + std::max(0, std::ranges::max(walk.parts) - 1);
}

double instructions_per_thread(Tile const& tile, TileTraits const& traits) {
  Walk const& in = tile.walks[input];
  double load = 10 + 5.0 * row_divisions(tile, input);
  if (in.access == Access::shifted) load += 16 + (tile.word < 4 ? 29 : 0) + (in.lanes.steady != 0 ? 0 : 4);

  Walk const& out = tile.walks[output];
  int const words = out.access_bytes / tile.word;
  double store =
      0.7 + 0.6 * words + 2.0 * row_divisions(tile, output) + 1.3 * words * std::max(0, out.run_rank - 1);
  double ends = 0;
  if (out.access == Access::shifted) {
    store += out.lanes.steady != 0 ? 0 : 2.4 + 1.2 * words;
    ends = 40 * ragged_share(tile, traits) * divide_up(out.rows * words, tile.threads);
  }
  return 123 + 9.5 * traits.grid_axes + load * pass_count(in.lanes) + store * pass_count(out.lanes) + ends;
}

/// The time if the multiprocessors are the limit.
double issue_time(Tile const& tile, TileTraits const& traits, arch::GpuLimits const& gpu) {
  constexpr double instructions_per_chunk_copied = 300;
  double const chunks = traits.bytes * traits.fill / chunk_bytes;
  double const busy =
      instructions_per_thread(tile, traits) * tile.threads / (chunks * instructions_per_chunk_copied);
  // While one block waits for its loads, only the others can issue.
  return busy * (1 + 0.95 / resident_blocks(tile, gpu));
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
  // DRAM is at its best on long stretches, above all of what L2 writes back.
  return 0.057 * overhang(traits.in, 256) * forgotten(input) + 0.13 * traits.halo * forgotten(output) +
         0.05 * std::sqrt(256 / stretch(output, 16 * mebibyte)) +
         0.011 * std::sqrt(256 / stretch(input, mebibyte)) - 0.0017 * std::log2(stretch(output, mebibyte)) -
         0.0009 * std::log2(std::max(stretch(output, 4 * mebibyte), stretch(input, 4 * mebibyte)));
}

}  // namespace transom::gpu
