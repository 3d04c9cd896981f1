// The index maps inside a tile: which thread takes which chunk, and where a word lies in shared memory. The
// kernels call them with a constant `Tile`, so most of each function folds away; the planner calls them to
// count bank conflicts.
#pragma once

#include "portable/tile.hpp"

namespace transom::portable {

TRANSOM_INLINE int staged_extent(Edge const& edge) { return edge.extent + edge.halo; }

TRANSOM_INLINE int pass_count(Lanes const& lanes) { return lanes.passes_along * lanes.passes_down; }

/// What one thread takes in one pass.
struct Slot {
  unsigned row;
  unsigned rows_passed;  ///< The part of `row` that is due to the pass.
  unsigned access;  ///< Along the run.
  bool exists;      ///< False where the pattern of threads overhangs the tile.
};

TRANSOM_INLINE Slot slot_of(Tile const& tile, int operand, unsigned thread, int pass_along, int pass_down) {
  Walk const& walk = tile.walks[operand];
  Lanes const& lanes = walk.lanes;
  unsigned const row = thread / lanes.along + pass_down * lanes.down;
  unsigned const access = thread % lanes.along + pass_along * lanes.along;
  // Only the last term of each test depends on the thread, and mostly it folds away.
  bool const employed = lanes.along * lanes.down == tile.threads || thread < unsigned(lanes.along * lanes.down);
  bool const in_rows = walk.rows % lanes.down == 0 || pass_down + 1 < lanes.passes_down || row < unsigned(walk.rows);
  bool const in_run = walk.accesses % lanes.along == 0 || pass_along + 1 < lanes.passes_along || access < unsigned(walk.accesses);
  return {row, unsigned(pass_down * lanes.down), access, employed && in_rows && in_run};
}

/// The index along edge number `at` of a walk, taken off a row number.
TRANSOM_INLINE unsigned take_row_digit(Tile const& tile, Walk const& walk, int at, unsigned& row) {
  return at == tile.rank - 1 ? row : take_digit(row, staged_extent(tile.edges[walk.order[at]]));
}

/// Where a row of any operand's walk starts in an input's staged tile.
TRANSOM_INLINE unsigned staged_row(Tile const& tile, int operand, Staging const& staging, unsigned row) {
  Walk const& walk = tile.walks[operand];
  unsigned offset = 0;
  TRANSOM_UNROLL
  for (int at = walk.run_rank; at < tile.rank; ++at) {
    int const edge = walk.order[at];
    unsigned const index = take_row_digit(tile, walk, at, row);
    offset += index * staging.stride[edge];
    if (edge == staging.skew_edge) offset += index / staging.skew_period * staging.skew_bytes;
  }
  return offset;
}

/// An offset into shared memory, in two terms. Where a thread's offsets differ only in `fixed`, they share one
/// register, and each instruction carries its own `fixed` for nothing.
struct Place {
  int varying;
  int fixed;
};

/// Where byte `byte + step` of the run of one of an input's own slots is staged. `step` is a constant.
TRANSOM_INLINE Place staged_input_byte(Tile const& tile, int operand, Slot const& slot, int byte, int step) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  bool const passes_are_even = tile.rank - walk.run_rank == 1 &&
      (walk.order[walk.run_rank] != staging.skew_edge || walk.lanes.down % staging.skew_period == 0);
  unsigned const passed = passes_are_even ? slot.rows_passed : 0;
  unsigned varying = staged_row(tile, operand, staging, slot.row - passed) + byte;
  if (walk.run_rank > 0 && walk.order[walk.run_rank - 1] == staging.skew_edge) {
    varying += static_cast<unsigned>(byte + step) / (staging.skew_period * walk.step_bytes) * staging.skew_bytes;
  }
  return {static_cast<int>(varying), static_cast<int>(staging.offset + staged_row(tile, operand, staging, passed)) + step};
}

/// Where word `position + step` of the *output's* run lies, from the start of its staged row.
///
/// A thread asks for every word of a chunk with one `position` and constant steps. So the two numbers are
/// split into digits apart, and added with carries: the divisions are then shared by the whole chunk, and
/// where no carry can occur a step costs nothing but an immediate offset.
TRANSOM_INLINE Place staged_output_word(Tile const& tile, Staging const& staging, Divider elastic_extent,
                                           unsigned position, unsigned step) {
  Walk const& walk = tile.walks[output];
  unsigned granule = walk.access == Access::aligned ? chunk_bytes / tile.word : 1;  // Divides `position`.
  unsigned varying = 0;
  unsigned constant = staging.offset;
  unsigned carry = 0;
  bool may_carry = false;
  TRANSOM_UNROLL
  for (int at = 0; at < walk.run_rank; ++at) {
    int const edge = walk.order[at];
    bool const last = at == walk.run_rank - 1;
    bool const elastic = tile.elastic != 0 && at == 0;
    unsigned const extent = elastic ? elastic_extent.divisor : tile.edges[edge].extent;
    unsigned const alignment = elastic ? 1 : lesser(granule, extent & (0U - extent));
    granule = alignment == extent ? granule / extent : 1;

    // An elastic extent is longer than any step.
    unsigned const fixed = last ? step : take_digit(step, tile.edges[edge].extent);
    unsigned index = last ? position : elastic ? take_digit(position, elastic_extent) : take_digit(position, extent);
    index += carry;
    may_carry = !last && fixed + (may_carry ? 1 : 0) >= alignment;
    carry = may_carry && index + fixed >= extent ? 1 : 0;
    index -= carry * extent;

    varying += index * staging.stride[edge];
 constant += fixed * staging.stride[edge];
    if (edge != staging.skew_edge) continue;
    unsigned const period = staging.skew_period;
    unsigned const periods = may_carry ? 0 : fixed / period;
    varying += (index + fixed - periods * period) / period * staging.skew_bytes;
    constant += periods * staging.skew_bytes;
  }
  return {static_cast<int>(varying), static_cast<int>(constant)};
}

}  // namespace transom::portable
