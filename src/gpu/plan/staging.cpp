#include "gpu/plan/staging.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "arch/bank_conflicts.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

struct Padding {
  int row_bytes = 0;
  int skew_edge = none;
  int skew_period = 1;
  int skew_bytes = 0;
};

struct Layout {
  Staging staging;
  int bytes;
};

/// The narrowest store that an input is staged with. Every gap is a multiple of it.
int unit_bytes(Tile const& tile, int operand) {
  return tile.walks[operand].access == Access::words ? tile.word : std::max(tile.word, 4);
}

/// Padding may add an eighth.
int byte_budget(Tile const& tile, int operand) {
  int const dense =
      tile.walks[operand].rows * round_up(tile.walks[operand].run_bytes, unit_bytes(tile, operand));
  return round_up(dense + dense / 8, chunk_bytes);
}

/// The run keeps the input's order. Rows take the output's, so that a warp gathers at a steady stride.
std::optional<Layout> lay_out(Tile const& tile, int operand, Padding const& padding) {
  Walk const& walk = tile.walks[operand];
  int const unit = unit_bytes(tile, operand);
  Staging staging{};
  staging.skew_edge = padding.skew_edge;
  staging.skew_shift = std::countr_zero<unsigned>(padding.skew_period);
  staging.skew_bytes = padding.skew_bytes;
  int bytes = tile.word;
  auto const place = [&](int edge) {
    int const extent = staged_extent(tile.edges[edge]);
    staging.stride[edge] = bytes;
    bytes = bytes * extent +
            (edge == padding.skew_edge ? (extent - 1) / padding.skew_period * padding.skew_bytes : 0);
  };

  unsigned boundaries = tile.walks[operand].access_bytes | padding.skew_bytes;  // No store may cross one.
  for (int at = 0; at < walk.run_rank; ++at) {
    if (walk.order[at] == padding.skew_edge) {
      if (at != walk.run_rank - 1) return std::nullopt;
      staging.piece_bytes = bytes * padding.skew_period;
      boundaries |= staging.piece_bytes;
    }
    place(walk.order[at]);
  }
  bytes = round_up(bytes, unit) + padding.row_bytes;
  boundaries |= bytes;
  for (int at = 0; at < tile.rank; ++at) {
    if (int const edge = tile.walks[output].order[at]; staging.stride[edge] == 0) place(edge);
  }

  if (tile.rank - walk.run_rank == 1 &&
      (walk.order[walk.run_rank] != padding.skew_edge || walk.lanes.down % padding.skew_period == 0)) {
    staging.pass_bytes = static_cast<int>(staged_row(tile, operand, staging, walk.lanes.down));
  }

  int const widest = 1 << std::countr_zero(boundaries);
  if (widest < unit || bytes > byte_budget(tile, operand)) return std::nullopt;
  staging.store_bytes = walk.access == Access::shifted ? unit : widest;
  return Layout{staging, bytes};
}

std::vector<Padding> paddings(Tile const& tile) {
  std::vector<Padding> all;
  int const words = chunk_bytes / tile.word;
  for (int const row_bytes : {0, 4, 8, 16}) {
    all.push_back({.row_bytes = row_bytes});
    // The lanes of a warp only spread over the output's first few edges.
    for (int at = 0, lanes = 1; at < std::min(tile.rank, 6) && lanes < 32 * words; ++at) {
      int const edge = tile.walks[output].order[at];
      for (int period = 1; period < staged_extent(tile.edges[edge]) && period * lanes <= 8 * words;
           period *= 2) {
        if (period * lanes * 8 < words) continue;
        for (int const bytes : {4, 8, 16}) {
          if (bytes >= tile.word) all.push_back({row_bytes, edge, period, bytes});
        }
      }
      lanes *= tile.edges[edge].extent;
    }
  }
  return all;
}

/// What a skew costs in instructions for each chunk gathered, in the currency of bank cycles.
double skew_cost(Tile const& tile, Staging const& staging) {
  if (staging.skew_edge == none || staging.skew_shift == 0) return 0;
  if (tile.walks[output].access != Access::shifted) return 0.5;
  return (tile.walks[output].lanes.steady != 0 ? 0.2 : 0.4) *
         std::min(skew_period(staging), chunk_bytes / tile.word);
}

/// What the kernel only learns at run time, and conflicts depend on.
struct Circumstance {
  unsigned row_stride;       ///< In words.
  unsigned elastic_eighths;  ///< How much of an elastic edge the axis fills.
};

constexpr std::array<Circumstance, 5> circumstances{{{5, 6}, {1, 5}, {2, 7}, {8, 4}, {29, 4}}};

unsigned shift_of(Tile const& tile, int operand, unsigned row, Circumstance when) {
  if (tile.walks[operand].access != Access::shifted) return 0;
  return (row * when.row_stride + 1) * tile.word % (operand == output ? sector_bytes : chunk_bytes);
}

/// The cycles of the first warp, for which `address(slot)` says where each lane goes.
template <class Address>
int warp_cycles(Tile const& tile, int operand, int warp_size, int bytes, Address const& address) {
  std::array<unsigned, 64> addresses{};
  for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = address(slot_of(tile, operand, lane, 0, 0));
  return arch::shared_memory_cycles(std::span(addresses).first(warp_size), bytes);
}

int staging_cycles(Tile const& tile, int operand, int warp_size, Circumstance when) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  int last = 0;
  return walk.access_bytes / staging.store_bytes *
         warp_cycles(tile, operand, warp_size, staging.store_bytes, [&](Slot slot) {
           auto byte = static_cast<int>(slot.access * walk.access_bytes -
                                        shift_of(tile, operand, slot.row, when) / 4 * 4);
           byte += 4 * static_cast<int>(first_unit(staging, slot, byte));
           // A lane that stores nothing conflicts with nothing, just like one that repeats its neighbour.
           if (byte >= 0 && byte < walk.run_bytes)
             last = staged_input_row(tile, operand, slot).varying + byte + gaps_in_run(staging, byte);
           return last;
         });
}

int gathering_cycles(Tile const& tile, int operand, int warp_size, Circumstance when) {
  Staging const& staging = tile.staging[operand];
  int const words = tile.walks[output].access_bytes / tile.word;
  unsigned const capacity = tile.edges[tile.walks[output].order[0]].extent;
  Divider const elastic_extent = Divider::by(capacity * when.elastic_eighths / 8 + when.row_stride % 16);
  return words * warp_cycles(tile, output, warp_size, tile.word, [&](Slot slot) {
           unsigned const word = slot.access * words + shift_of(tile, output, slot.row, when) / tile.word;
           auto const row = static_cast<int>(staged_row(tile, output, staging, slot.row));
           return staged_output_word(tile, staging, row, run_position(tile, elastic_extent, word), 0).varying;
         });
}

/// The root mean square, which leans towards the bad cases. Only shifted narrow words take enough cycles for
/// those to matter.
template <class Cycles>
double typical(Tile const& tile, int side, Cycles const& cycles) {
  bool const varies = tile.word < 4 && tile.walks[side].access == Access::shifted;
  auto const cases = std::span(circumstances).first(varies ? circumstances.size() : 1);
  double squares = 0;
  for (Circumstance const when : cases) squares += std::pow(cycles(when), 2);
  return std::sqrt(squares / static_cast<double>(cases.size()));
}

double typical_staging(Tile const& tile, int operand, int warp_size) {
  return typical(tile, operand,
                 [&](Circumstance when) { return staging_cycles(tile, operand, warp_size, when); });
}

double typical_gathering(Tile const& tile, int operand, int warp_size) {
  return typical(tile, output,
                 [&](Circumstance when) { return gathering_cycles(tile, operand, warp_size, when); });
}

/// Tries every padding on `tile.staging[operand]`.
Layout best_layout(Tile tile, int operand, int warp_size) {
  Walk const& walk = tile.walks[operand];
  Staging& staging = tile.staging[operand];
  bool const can_rotate = walk.access == Access::shifted && tile.word < 4;
  Layout best{};
  double least = std::numeric_limits<double>::infinity();
  for (Padding const& padding : paddings(tile)) {
    std::optional<Layout> const layout = lay_out(tile, operand, padding);
    if (!layout) continue;
    staging = layout->staging;
    // Cycles for each chunk; and between equals, fewer stores and less memory.
    double const base =
        typical_gathering(tile, operand, warp_size) * chunk_bytes / tile.walks[output].access_bytes +
        skew_cost(tile, staging) + 2.0 / staging.store_bytes +
        8.0 * layout->bytes / byte_budget(tile, operand);
    for (; base < least && staging.rotate <= (can_rotate ? 1 : 0); ++staging.rotate) {
      double const cost = base + typical_staging(tile, operand, warp_size) * chunk_bytes / walk.access_bytes +
                          3 * staging.rotate;
      if (cost >= least) continue;
      least = cost;
      best = {staging, layout->bytes};
    }
  }
  return best;
}

}  // namespace

BankCycles bank_cycles(Tile const& tile, int operand, int warp_size) {
  return {typical_staging(tile, operand, warp_size), typical_gathering(tile, operand, warp_size)};
}

int max_shared_bytes(Tile const& tile) {
  int bytes = 0;
  for (int operand = 1; operand < tile.operand_count; ++operand) bytes += byte_budget(tile, operand);
  return bytes;
}

Tile with_staging(Tile tile, int warp_size) {
  tile.shared_bytes = 0;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    Layout const best = best_layout(tile, operand, warp_size);
    tile.staging[operand] = best.staging;
    tile.staging[operand].offset = tile.shared_bytes;
    tile.shared_bytes += round_up(best.bytes, chunk_bytes);
  }
  return tile;
}

}  // namespace transom::gpu
