#include "gpu/reduce/dealing.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "gpu/reduce/cost.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

struct Kept {
  unsigned threads;
  unsigned words;
};

/// The bits that belong to edges with any axis that is not `reduced`. Those of a word's place in the tile
/// come, lowest first, from its step in the vector, the thread along the run, the pass along it, and then the
/// thread down the rows, with the pass down them where it is stacked.
Kept kept_bits(Box const& box, Tile const& tile, AxisSet const& reduced) {
  Lanes const& lanes = tile.walks[output].lanes;
  std::uint64_t kept = 0;
  std::uint64_t unit = 1;
  for (int const number : std::span(tile.walks[output].order, tile.rank)) {
    BoxEdge const& edge = box.edges[number];
    std::uint64_t const padded = std::bit_ceil<unsigned>(edge.extent);
    if (!std::ranges::all_of(edge.axes(), [&](int axis) { return reduced[axis]; }))
      kept |= (padded - 1) * unit;
    unit *= padded;
  }
  auto const take = [&](int values) {
    return static_cast<unsigned>(std::exchange(kept, kept / values) % values);
  };
  int const below = lanes.stacked != 0 ? lanes.stacked : lanes.down;
  unsigned const step = take(static_cast<int>(pass_pitch(tile)));
  unsigned const along = take(lanes.along);
  unsigned const pass_along = take(lanes.passes_along);
  unsigned const low = take(below);
  unsigned const pass_down = take(lanes.passes_down);
  unsigned const high = take(lanes.down / below);
  return {along + (low + high * below) * lanes.along,
          step + (pass_along + pass_down * lanes.passes_along) * pass_pitch(tile)};
}

/// The fewest threads that may share a row. With fewer than a warp, each load touches more cache lines, and
/// L1 looks up only one a cycle: each must yield enough bytes.
int least_lanes(WordNest const& nest, Tile const& tile) {
  constexpr int least_yield = 24;
  int const lead = nest.largest_input();
  int lanes = std::min(tile.walks[output].accesses, tile.warp_size);
  if (nest.packed_axes != 0) return lanes;
  if (tile.stores != 0) return tile.chain.stages != 0 ? std::min(lanes, tile.warp_size / 2) : lanes;
  if (tile.walks[lead].access != Access::aligned || tile.walks[lead].feed != Feed::consecutive) return lanes;
  std::int64_t const pitch = nest.rank() > 1 ? nest.stride(lead, 1) : line_bytes;
  std::int64_t const lane_yield =
      tile.walks[lead].access_bytes * line_bytes / std::clamp<std::int64_t>(pitch, 1, line_bytes);
  while (lanes > 1 && lanes / 2 * lane_yield >= least_yield) lanes /= 2;
  return lanes;
}

/// A tile's edges are powers of two, and a span need not be. These are the passes in which one word of a
/// thread lies past its end, or within `margin` words of the end of a row.
unsigned passes_beyond(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile,
                       int thread, int step, int margin) {
  Walk const& walk = tile.walks[output];
  unsigned beyond = 0;
  for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
    Slot const slot =
        slot_of(tile, output, thread, pass % walk.lanes.passes_along, pass / walk.lanes.passes_along);
    std::int64_t place = std::int64_t{slot.row} * walk.run_bytes + position_of(tile, slot.access) + step;
    for (int const number : std::span(walk.order, tile.rank)) {
      BoxEdge const& edge = box.edges[number];
      std::int64_t const end = nest.extent(edge.axis()) - (edge.axis() == 0 ? margin : 0);
      beyond |= stages.reduced()[edge.axis()] && place % edge.extent >= end ? 1U << pass : 0;
      place /= edge.extent;
    }
  }
  return beyond;
}

/// The first thread is the last to leave a span.
unsigned dead_passes(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile) {
  return passes_beyond(nest, stages, box, tile, 0, 0, 0);
}

unsigned cut_passes(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile) {
  if (stages.count == 0) return 0;
  Lanes const& lanes = tile.walks[output].lanes;
  int const moved = nest.aligned_to != 0 ? vector_words(tile) : 0;
  unsigned cut = passes_beyond(nest, stages, box, tile, tile.threads - 1, vector_words(tile) - 1, moved);
  for (int down = 0; moved != 0 && down < lanes.passes_down; ++down) cut |= 1U << down * lanes.passes_along;
  AxisSet const crossed = crossed_axes(nest, stages, box);
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (crossed[axis] && nest.extent(axis) % box.side(axis) != 0) return (1U << pass_count(lanes)) - 1;
  }
  return cut;
}

/// Roughly a thread's instructions that depend on its lanes. Reducing in registers is cheapest, so passes
/// should go along reduced edges, and along those on which a turned store's narrow words are neighbours.
int dealing_cost(WordNest const& nest, Stages const& stages, Box const& box, Tile const& tile) {
  auto const totals = [&](AxisSet const& reduced) {
    return 1 << std::popcount(kept_bits(box, tile, reduced).words);
  };
  int cost = tile.reduction.totals == 0 ? 0 : totals(repeating_axes(nest.loops.output().strides));
  for (Stages::Exchange const& exchange : stages.exchanges) cost += 4 * totals(exchange.reduced);
  cost -= (5 + stages.size / 2) * vector_words(tile) * std::popcount(dead_passes(nest, stages, box, tile));
  for (int operand = first_store(tile); operand < tile.operand_count; ++operand)
    cost += is_staged(tile, operand) ? 2 * static_cast<int>(thread_words(tile)) / stacked_words(tile, operand)
                                     : 0;
  return cost;
}

void choose_lanes(WordNest const& nest, Stages const& stages, Box const& box, Tile& tile) {
  Walk& walk = tile.walks[output];
  Lanes best = walk.lanes;
  int least = std::numeric_limits<int>::max();
  for (int along = std::min(walk.accesses, tile.threads); along >= least_lanes(nest, tile); along /= 2) {
    int const down = tile.threads / along;
    if (down > walk.rows) break;
    // A warp's lanes stay on neighbouring rows while its runs are short.
    int const lowest =
        tile.stores == 0 || nest.packed_axes != 0
            ? down
            : std::max(1, 128 / (along * vector_words(tile) * nest.word(nest.largest_input())));
    for (int stacked = down; stacked >= std::min(lowest, down); stacked /= 2) {
      walk.lanes = {along, down, walk.accesses / along,        walk.rows / down,
                    0,     0,    stacked == down ? 0 : stacked};
      if (int const cost = dealing_cost(nest, stages, box, tile); cost < least) {
        least = cost;
        best = walk.lanes;
      }
    }
  }
  walk.lanes = best;
}

/// The thread that finishes a span reads all its parts, so shuffles first make those few.
Exchange lay_out_exchange(Tile const& tile, Kept kept, int bytes_of_a_part) {
  constexpr int most_parts = 16;
  constexpr int ample_bytes = 8 << 10;
  Exchange exchange{};
  exchange.kept_threads = kept.threads;
  exchange.kept_words = kept.words;
  exchange.owners = 1 << std::popcount(kept.threads);
  exchange.count = exchange.owners << std::popcount(kept.words);
  exchange.parts = tile.threads / exchange.owners;
  for (unsigned bit = 1; std::cmp_less(bit, tile.warp_size); bit *= 2) {
    if ((kept.threads & bit) != 0) continue;
    if (exchange.parts <= most_parts && exchange.parts * exchange.count * bytes_of_a_part <= ample_bytes)
      break;
    exchange.shuffled |= bit;
    exchange.parts /= 2;
  }
  // A warp writes a few spans of each of several parts, and those should be in different banks.
  int const spans_in_a_warp = 1 << std::popcount(kept.threads % tile.warp_size);
  exchange.pitch = exchange.count + (exchange.count > spans_in_a_warp ? spans_in_a_warp : 0);
  return exchange;
}

void lay_out_chain(WordNest const& nest, Stages const& stages, Box const& box, Tile& tile) {
  Chain& chain = tile.chain;
  chain.dead_passes = dead_passes(nest, stages, box, tile);
  chain.cut_passes = cut_passes(nest, stages, box, tile);
  if (stages.keeping && (repeats_much(stages) || has_staged_input(tile)) &&
      live_passes(tile) * vector_words(tile) * stages.keeping->registers <= 40) {
    chain.kept_count = static_cast<int>(stages.keeping->stages.size());
    std::ranges::copy(stages.keeping->stages, chain.kept_stage);
    chain.kept_registers = stages.keeping->registers;
  }
  int const* const total_bytes = tile.reduction.accumulator_bytes + tile.reduction.totals;
  AxisSet const crossed = crossed_axes(nest, stages, box);
  std::array<int, max_exchanges> busy_threads{};  // By stage.
  for (Stages::Exchange const& wanted : stages.exchanges) {
    int bytes = 0;
    for (std::size_t which = 0; which < stages.exchange_of_total.size(); ++which)
      bytes += stages.exchange_of_total[which] == chain.exchange_count ? total_bytes[which] : 0;
    Exchange& exchange = chain.exchanges[chain.exchange_count++];
    exchange = lay_out_exchange(tile, kept_bits(box, tile, wanted.reduced), bytes);
    exchange.stage = wanted.stage;
    exchange.spans =
        static_cast<int>(std::ranges::find(stages.exchanges, wanted.reduced, &Stages::Exchange::reduced) -
                         stages.exchanges.begin());
    exchange.first_thread = busy_threads[wanted.stage] % tile.threads;
    busy_threads[wanted.stage] += round_up(exchange.count, tile.warp_size);
    exchange.overhangs = nest.aligned_to != 0 ? 1 : 0;
    for (int axis = 0; axis < nest.rank(); ++axis)
      exchange.overhangs |= wanted.reduced[axis] && nest.extent(axis) % box.side(axis) != 0 ? 1 : 0;
    exchange.crosses = (wanted.reduced & crossed).any() ? 1 : 0;
    exchange.is_private = exchange.owners == tile.threads && exchange.crosses == 0 ? 1 : 0;
    exchange.operands = wanted.operands;
  }
  auto const place = [&](int exchange, int bytes, int items) {
    if (chain.exchanges[exchange].is_private != 0) items = 0;
    return Place{
        exchange, bytes,
        std::exchange(chain.shared_bytes, chain.shared_bytes + round_up(items * bytes, max_vector_bytes))};
  };
  for (int const at : stages.exchange_of_total) {
    int const bytes = total_bytes[chain.total_count];
    chain.totals[chain.total_count++] =
        place(at, bytes, chain.exchanges[at].parts * chain.exchanges[at].pitch);
  }
  for (auto const& [at, type] : stages.broadcasts)
    chain.broadcasts[chain.broadcast_count++] = place(at, size_of(type), chain.exchanges[at].count);
}

}  // namespace

Tile reducing_tile(WordNest& nest, Stages const& stages, Box const& box, int threads,
                   arch::GpuLimits const& gpu) {
  Tile tile = make_reducing_tile(nest, box);
  for (int operand = nest.first_store(); operand < nest.operand_count(); ++operand) {
    Walk const& walk = tile.walks[operand];
    if (walk.feed != Feed::consecutive || walk.access == Access::aligned ||
        has_bit(stages.span_wide, operand))
      continue;
    nest.staged.push_back(operand);
    tile = make_reducing_tile(nest, box);
  }
  set_threads(tile, threads, gpu.warp_size);
  tile.chain.stages = stages.count;
  tile.chain.span_wide = stages.span_wide;
  tile.reduction.totals = static_cast<int>(stages.body.totals.size() - stages.exchange_of_total.size());
  for (int which = 0; KernelProgram::Total const& total : stages.body.totals) {
    tile.reduction.rounding |=
        total.reduction == Reduce::sum && is_inexact(total.accumulator) ? 1U << which : 0;
    tile.reduction.accumulator_bytes[which++] = size_of(total.accumulator);
  }

  choose_lanes(nest, stages, box, tile);
  Kept const kept = kept_bits(box, tile, repeating_axes(nest.loops.output().strides));
  tile.reduction.kept_threads = kept.threads;
  tile.reduction.kept_words = kept.words;
  tile.shared_bytes =
      reduces_across_warps(tile) ? (tile.threads << std::popcount(kept.words)) * accumulator_bytes(tile) : 0;
  for (int operand = 1; operand < first_store(tile); ++operand) {
    unsigned const moving = kept_bits(box, tile, repeating_axes(nest.loops.operands[operand].strides)).words;
    if (!is_staged(tile, operand) && (nest.aligned_to == 0 || nest.stride(operand, 0) == 0))
      tile.walks[operand].idle_passes =
          static_cast<int>((word_numbers(tile) - 1 - moving) / pass_pitch(tile));
  }
  lay_out_chain(nest, stages, box, tile);
  bool const is_slow = waits_for_memory(nest, stages, box, tile, gpu);
  for (int operand = 1; operand < first_store(tile) && is_slow; ++operand) {
    if (tile.walks[operand].feed == Feed::consecutive && nest.traffic(operand) == nest.word(operand))
      tile.reduction.prefetched |= 1U << operand;
  }
  return tile;
}

AxisSet crossed_axes(WordNest const& nest, Stages const& stages, Box const& box) {
  AxisSet crossed = stages.reduced();
  for (int axis = 0; axis < nest.rank(); ++axis)
    crossed[axis] = crossed[axis] && box.side(axis) < nest.extent(axis);
  return crossed;
}

}  // namespace transom::gpu
