#include "gpu/reduce/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/reduce/shape.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

constexpr int ample_threads = 768;  ///< On one multiprocessor.

/// For each word.
double bytes_read(WordNest const& nest) {
  double bytes = 0;
  for (int operand = 1; operand < nest.first_store(); ++operand) bytes += nest.traffic(operand);
  return bytes;
}

/// Whether the spans of all the blocks that sweep at one time do.
bool stays_in_l2(WordNest const& nest, Stages const& stages, Box const& box, int resident,
                 arch::GpuLimits const& gpu) {
  double bytes = bytes_read(nest) * resident * gpu.multiprocessors;
  for (int axis = 0; axis < nest.rank(); ++axis)
    bytes *= static_cast<double>(stages.reduced()[axis] ? nest.extent(axis) : box.side(axis));
  return bytes <= 1.5 * static_cast<double>(tuning_for(gpu).cached_bytes);
}

/// What memory loses.
double cost_of_runs(FusionTuning const& weight, WordNest const& nest, Box const& box, Tile const& tile) {
  int const access = vector_words(tile) * nest.word(nest.largest_input());
  double cost =
      nest.packed_axes != 0
          ? weight.packed_rows +
                weight.short_vector /
                    (vector_words(tile) * tile.walks[output].accesses > 16 ? vector_words(tile) : 16)
          : weight.narrow_access * std::log2(1.0 * max_vector_bytes / access) +
                (vector_words(tile) == 1 && access < 8 ? weight.short_vector : 0);
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    std::int64_t const run = run_bytes(nest, box, operand);
    // Where an operand has no longer runs, no other plan does better.
    if (nest.traffic(operand) < nest.word(operand) || run == run_bytes(nest, std::nullopt, operand)) continue;
    double const ends = 2.0 * sector_bytes / static_cast<double>(run);
    double loss = run < 64    ? weight.run_below_64 * ends / 2
                  : run < 128 ? weight.run_below_128
                  : run < 256 ? weight.run_below_256
                              : 0;
    if (run_alignment(nest, box, tile, operand) < max_vector_bytes && run < 1024)
      loss += ends * (is_input(tile, operand) ? weight.split_read : weight.split_write);
    cost += loss * nest.traffic(operand) / traffic_of(nest);
  }
  return cost;
}

/// Barriers make a chain's block load, compute and store by turns, and only other blocks fill the gaps.
double cost_of_waits(FusionTuning const& weight, Stages const& stages, Tile const& tile, int resident) {
  Chain const& chain = tile.chain;
  double const cost =
      weight.few_threads * std::max(0.0, std::log2(1.0 * ample_threads / (tile.threads * resident)));
  double const large = weight.larger_block * std::log2(tile.threads / 128.0);
  if (std::ranges::all_of(std::span(chain.exchanges, chain.exchange_count), &Exchange::is_private) &&
      chain.cluster == 0)
    return cost + large / 5;
  double const meeting = chain.cluster != 0 ? chain.stages * weight.cluster_stage * (1 + chain.cluster / 16.0)
                                            : (repeats_much(stages) ? 2 : 1) * large;
  return cost + meeting + weight.lone_block / (resident * resident) +
         chain.sweeps * chain.stages * weight.swept_stage;
}

/// Instructions that compute nothing new.
double cost_of_overhead(FusionTuning const& weight, WordNest const& nest, Stages const& stages,
                        Box const& box, Tile const& tile) {
  // Packed rows wait in shared memory, of which smaller tiles leave more.
  double const doublings =
      std::log2(live_passes(tile) * vector_words(tile) / (nest.packed_axes != 0 ? 24.0 : 32.0));
  double cost =
      doublings * (doublings > 0 ? weight.more_words : -weight.fewer_words / (stages.count != 0 ? 1 : 5));
  // A thread writes the ends of odd rows in turn.
  for (int operand = first_store(tile); operand < tile.operand_count; ++operand) {
    if (tile.walks[operand].access == Access::shifted && tile.walks[operand].rows > 32)
      cost += 3 * weight.more_words * std::max(doublings, 0.0);
  }
  double covered = 1.0 * live_passes(tile) / pass_count(tile.walks[output].lanes);
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (axis == 0 || stages.reduced()[axis]) {
      covered *= static_cast<double>(round_up<std::int64_t>(nest.extent(axis), box.side(axis))) /
                 static_cast<double>(nest.extent(axis));
    }
  }
  if (!repeats_much(stages)) return cost + weight.overhang * (covered - 1);
  for (Exchange const& exchange : std::span(tile.chain.exchanges, tile.chain.exchange_count))
    cost += weight.total_per_word * (1 << std::popcount(exchange.kept_words)) / word_numbers(tile);
  return cost + 2 * weight.overhang * (covered - 1) + (tile.chain.kept_count == 0 ? weight.recomputed : 0);
}

}  // namespace

double traffic_of(WordNest const& nest) {
  double bytes = 0;
  for (int operand = 1; operand < nest.operand_count(); ++operand) bytes += nest.traffic(operand);
  return bytes;
}

bool repeats_much(Stages const& stages) { return stages.repeated_size >= 10; }

bool waits_for_memory(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile,
                      arch::GpuLimits const& gpu) {
  int const blocks = resident_blocks(stages.body, tile, gpu);
  if (stages.count == 0) return does_several_things(tile) && blocks * tile.threads < ample_threads;
  bool const has_short_runs = run_bytes(nest, box, nest.largest_input()) <= line_bytes;
  return blocks * tile.threads < (has_short_runs ? 1024 : ample_threads) ||
         blocks <= (repeats_much(stages) ? 4 : 2);
}

double fusion_cost(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile,
                   arch::GpuLimits const& gpu) {
  FusionTuning const& weight = tuning_for(gpu).fusion;
  int const resident = resident_blocks(stages.body, tile, gpu);
  double const registers = fusion_registers(stages.body, tile) * tile.threads;
  return 1 + cost_of_runs(weight, nest, box, tile) + cost_of_overhead(weight, nest, stages, box, tile) +
         cost_of_waits(weight, stages, tile, resident) +
         (tile.chain.sweeps != 0 && !stays_in_l2(nest, stages, box, resident, gpu) ? stages.count : 0) +
         weight.spilled * std::max(0.0, registers / gpu.max_registers_per_block - 1);
}

bool beats_passes(WordNest const& nest, Stages const& stages, double cost, std::int64_t blocks,
                  arch::GpuLimits const& gpu) {
  Tuning const& tuning = tuning_for(gpu);
  auto const words = static_cast<double>(nest.loops.size());
  double const read = words * bytes_read(nest);
  // A multiprocessor can take somewhat more than its share of the memory's speed.
  double const idleness = std::max(1.0, 0.7 * gpu.multiprocessors / static_cast<double>(blocks));
  double const bytes = words * traffic_of(nest);
  return cost * idleness * bytes <=
         tuning.fusion.plain_pass * (bytes + stages.count * read) +
             stages.count * 2 * tuning.launch_microseconds * tuning.bytes_per_microsecond;
}

}  // namespace transom::gpu
