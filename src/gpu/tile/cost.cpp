#include "gpu/tile/cost.hpp"
#include <algorithm>
#include <cmath>
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/tile_map.cuh"
#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

SideTraits side_traits(WordNest const& nest, Box const& box, Tile const& tile, int operand) {
  SideTraits side{.run_bytes = 1.0 * nest.word(operand),
                  .line_bytes = 1.0 * nest.word(operand),
                  .alignment = run_alignment(nest, box, tile, operand),
                  .weight = 0};
  // An input that is not staged has the output's runs, whatever gaps or repeats they have in its memory.
  for (int at = 0, rank = contiguous_rank(nest, box, tile, nest.stages(operand) ? operand : output);
       at < rank; ++at) {
    int const edge = tile.walks[operand].order[at];
    auto const length = static_cast<double>(full_extent(nest, box.edges[edge]));
    side.line_bytes *= length;
    side.run_bytes *= length / static_cast<double>(tile_count(nest, box, tile, edge));
  }
  return side;
}

/// A block reads all of its tile of a staged input, even where that repeats.
double tile_traffic(WordNest const& nest, int operand) {
  return nest.stages(operand) ? nest.word(operand) : nest.traffic(operand);
}

}  // namespace

TileTraits tile_traits(WordNest const& nest, Box const& box, Tile const& tile) {
  auto const words = static_cast<double>(box.words());
  double fill = 1;
  int grid_axes = nest.rank();
  for (int edge = 0; edge < box.rank; ++edge) {
    grid_axes -= box.edges[edge].part_count - (box.edges[edge].cut ? 1 : 0);
    fill *= static_cast<double>(full_extent(nest, box.edges[edge])) /
            static_cast<double>(tile_count(nest, box, tile, edge) * box.edges[edge].extent);
  }
  double half = 0;
  for (int operand = 0; operand < nest.operand_count(); ++operand) half += tile_traffic(nest, operand) / 2;
  TileTraits traits{
      .bytes = words * half,
      .fill = fill,
      .halo = tile.walks[output].rows * tile.walks[output].run_bytes / (words * nest.word()) - 1,
      .tiles = static_cast<double>(nest.loops.size()) / (words * fill),
      .grid_axes = grid_axes,
      .sides = {}};
  for (int operand = 0; operand < nest.operand_count(); ++operand) {
    traits.sides[operand] = side_traits(nest, box, tile, operand);
    traits.sides[operand].weight = tile_traffic(nest, operand) / half;
  }
  return traits;
}

namespace {

using namespace kernels;

/// The share of the output's runs that have a ragged end.
double ragged_share(Tile const& tile, TileTraits const& traits) {
  return tile.window == 0 ? 1 : traits.sides[output].run_bytes / traits.sides[output].line_bytes;
}

/// The time if memory is the limit.
double memory_time(TileTuning const& tuning, Tile const& tile, TileTraits const& traits) {
  SideTraits const& out = traits.sides[output];
  double const split_sectors =
      out.alignment < sector_bytes ? ragged_share(tile, traits) * sector_bytes / out.run_bytes : 0;
  // Long runs are a little better; but below a cache line read, or 64 bytes written, the loss is steep.
  double const short_writes =
      tuning.write_run * 256 / out.run_bytes + tuning.write_below_64 * std::max(0.0, 64 / out.run_bytes - 1);
  double time = 1 + out.weight * (tuning.split_sector * split_sectors + short_writes);
  bool narrow_accesses = tile.walks[output].access_bytes < max_vector_bytes;
  double vectors_per_thread = 0;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    SideTraits const& in = traits.sides[operand];
    int const access_bytes = tile.walks[operand].access_bytes;
    double const short_reads =
        tuning.read_run * 256 / in.run_bytes + tuning.read_below_128 * std::max(0.0, 128 / in.run_bytes - 1);
    time += in.weight * (short_reads + (is_staged(tile, operand) ? tuning.halo_read * traits.halo : 0));
    narrow_accesses |= access_bytes < max_vector_bytes && tile.walks[operand].feed != Feed::repeated;
    vectors_per_thread += 1.0 * loads_per_thread(tile, operand) * access_bytes / max_vector_bytes;
  }
  // Blocks that are soon done keep the accesses of the whole GPU close together.
  double const lifetime = tuning.large_tile * std::max(0.0, std::log2(traits.bytes / 4096)) +
                          tuning.many_loads * std::log2(1 + vectors_per_thread) +
                          tuning.few_threads * 256 / tile.threads;
  return time + (narrow_accesses ? tuning.narrow_access : 0) + lifetime;
}

/// The divisions that it takes to find a row.
int row_divisions(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  return std::max(0, tile.rank - walk.run_rank - 1) + std::max(0, std::ranges::max(walk.parts) - 1);
}

/// What a thread spends on bringing one input from global memory.
double load_instructions(TileTuning const& tuning, Tile const& tile, int operand) {
  Walk const& in = tile.walks[operand];
  int const loads = loads_per_thread(tile, operand);
  if (!is_staged(tile, operand)) {
    double const rows = (tuning.per_row_load + tuning.per_division * row_divisions(tile, operand)) *
                        pass_count(tile.walks[output].lanes);
    return rows + loads * (in.feed == Feed::scattered     ? tuning.per_scattered_axis * in.run_rank
                           : in.access == Access::shifted ? tuning.per_shifted_load
                                                          : 1);
  }
  bool const funnelled = in.access == Access::shifted && in.word < 4;
  double load = tuning.per_staged_load + tuning.per_staged_division * row_divisions(tile, operand) +
                (in.access == Access::shifted ? tuning.per_staged_shift : 0);
  if (funnelled) load += in.lanes.steady != 0 ? tuning.per_steady_funnel : tuning.per_funnel;
  return (funnelled ? tuning.funnel_setup : 0) + load * loads;
}

double instructions_per_thread(TileTuning const& tuning, Tile const& tile, TileTraits const& traits) {
  Walk const& out = tile.walks[output];
  int const words = vector_words(tile);
  int const carries = std::max(0, out.run_rank - 1);
  bool const shifted = out.access == Access::shifted;
  double const gather =
      words *
      (tuning.per_gathered_word + tuning.per_carry * carries +
       (shifted ? (out.lanes.steady != 0 ? 0 : tuning.per_unsteady_word) + tuning.per_shifted_carry * carries
                : 0));
  double const ends =
      shifted ? tuning.per_ragged_end * ragged_share(tile, traits) * divide_up(out.rows * words, tile.threads)
              : 0;
  double count =
      tuning.per_thread + tuning.per_grid_axis * traits.grid_axes +
      (tuning.per_row_store + tuning.per_division * row_divisions(tile, output)) * pass_count(out.lanes) +
      ends;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    count += load_instructions(tuning, tile, operand) +
             (is_staged(tile, operand) ? gather * pass_count(out.lanes) : 0);
  }
  return count;
}

/// The time if the multiprocessors are the limit.
double issue_time(TileTuning const& tuning, Tile const& tile, TileTraits const& traits, int resident) {
  double const bytes = traits.bytes * traits.fill;
  double const busy = instructions_per_thread(tuning, tile, traits) * tile.threads * max_vector_bytes /
                      (bytes * tuning.instructions_per_vector_copied);
  // While one block waits for its loads, only the others can issue; and about 10 KiB are always on their way.
  return busy + (tuning.stalled_share * busy + tuning.bytes_in_flight / bytes) / resident;
}

}  // namespace

double tile_cost(TileTuning const& tuning, Tile const& tile, TileTraits const& traits,
                 arch::GpuLimits const& gpu, int program_registers) {
  int const resident = resident_blocks(tile, gpu, program_registers);
  // A smooth maximum: near the point where they balance, each limit costs the other a little.
  auto const eighth_power = [](double x) { return x * x * x * x * x * x * x * x; };
  double const steady = std::pow(eighth_power(memory_time(tuning, tile, traits)) +
                                     eighth_power(issue_time(tuning, tile, traits, resident)),
                                 1.0 / 8);
  double const last_wave = gpu.multiprocessors / traits.tiles;
  return steady * (1 + last_wave);
}

double order_cost(TileTuning const& tuning, WordNest const& nest, Box const& box, TileTraits const& traits,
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
  double cost = tuning.refetched_halo * traits.halo * forgotten(output) +
                tuning.write_stretch * std::sqrt(256 / stretch(output, 16 * mebibyte)) -
                tuning.long_writes * std::log2(stretch(output, mebibyte));
  double longest = stretch(output, 4 * mebibyte);
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    SideTraits const& in = traits.sides[operand];
    double const overfetch = (256 - in.alignment) / std::max(in.run_bytes, 64.0);  // L2 reads 256 bytes.
    cost += in.weight * (tuning.refetched_line * overfetch * forgotten(operand) +
                         tuning.read_stretch * std::sqrt(256 / stretch(operand, mebibyte)));
    longest = std::max(longest, stretch(operand, 4 * mebibyte));
  }
  return cost - tuning.longest_stretch * std::log2(longest);
}

}  // namespace transom::gpu
