// The index maps inside a tile: which thread takes which chunk, and where a word lies in shared memory. The
// kernels call them with a constant `Tile`, so most of each function folds away; the planner calls them to
// count bank conflicts.
#pragma once

#include "portable/tile.hpp"

namespace transom::portable {

TRANSOM_INLINE int staged_extent(Edge const& edge) { return edge.extent + edge.halo; }

/// The bytes of one access.
TRANSOM_INLINE int access_bytes(Tile const& tile, int operand) {
  return tile.walks[operand].access == Access::words ? tile.word : chunk_bytes;
}

/// The bytes in the first `edges` edges of an operand's run, halo included.
TRANSOM_INLINE int run_prefix_bytes(Tile const& tile, int operand, int edges) {
  int bytes = tile.word;
  TRANSOM_UNROLL
  for (int at = 0; at < edges; ++at) bytes *= staged_extent(tile.edges[tile.walks[operand].order[at]]);
  return bytes;
}

TRANSOM_INLINE int run_bytes(Tile const& tile, int operand) {
  return run_prefix_bytes(tile, operand, tile.walks[operand].run_rank);
}

/// The bytes at the start of an operand's run that are halo.
TRANSOM_INLINE int halo_bytes(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  if (walk.run_rank == 0) return 0;
  return tile.edges[walk.order[walk.run_rank - 1]].halo * run_prefix_bytes(tile, operand, walk.run_rank - 1);
}

TRANSOM_INLINE int row_count(Tile const& tile, int operand) {
  return run_prefix_bytes(tile, operand, tile.rank) / run_bytes(tile, operand);
}

/// The accesses that cover one run, wherever it starts.
TRANSOM_INLINE int accesses_per_run(Tile const& tile, int operand) {
  int const bytes = run_bytes(tile, operand);
  if (tile.walks[operand].access != Access::shifted) return bytes / access_bytes(tile, operand);
  if (operand != output) return divide_up(bytes + chunk_bytes - greater(tile.word, 4), chunk_bytes);
  if (tile.window != 0) return (bytes - halo_bytes(tile, output)) / chunk_bytes;
  return divide_up(bytes + chunk_bytes - tile.word, chunk_bytes);
}

/// In each pass, every thread makes one access.
TRANSOM_INLINE int pass_count(Tile const& tile, int operand) {
  return divide_up(row_count(tile, operand) * accesses_per_run(tile, operand), tile.threads);
}

struct Slot {
  unsigned row;
  unsigned access;  ///< Along the run.
  bool exists;      ///< False for the threads left over in the last pass.
};

/// Neighbouring threads take neighbouring accesses of a run, so that a warp's request is coalesced.
TRANSOM_INLINE Slot slot_of(Tile const& tile, int operand, unsigned thread, unsigned pass) {
  unsigned const per_run = accesses_per_run(tile, operand);
  unsigned const threads = tile.threads;
  unsigned const slots = row_count(tile, operand) * per_run;
  unsigned const number = pass * threads + thread;
  bool const exists = pass < slots / threads || number < slots;
  // The same answer, but written so that the compiler sees what stays the same from pass to pass.
  if (threads % per_run == 0) return {pass * (threads / per_run) + thread / per_run, thread % per_run, exists};
  return {number / per_run, number % per_run, exists};
}

/// The index along edge number `at` of a walk, taken off a row number.
TRANSOM_INLINE unsigned take_row_digit(Tile const& tile, Walk const& walk, int at, unsigned& row) {
  return at == tile.rank - 1 ? row : take_digit(row, staged_extent(tile.edges[walk.order[at]]));
}

/// Where a row of any operand's walk starts in an input's staged tile.
TRANSOM_INLINE unsigned staged_row(Tile const& tile, int operand, Staging const& staging, unsigned row) {
  Walk const& walk = tile.walks[operand];
  unsigned offset = staging.offset;
  TRANSOM_UNROLL
  for (int at = walk.run_rank; at < tile.rank; ++at) {
    int const edge = walk.order[at];
    unsigned const index = take_row_digit(tile, walk, at, row);
    offset += index * staging.stride[edge];
    if (edge == staging.skew_edge) offset += index / staging.skew_period * staging.skew_bytes;
  }
  return offset;
}

/// Where a byte of an input's own run lies, from the start of its staged row.
TRANSOM_INLINE unsigned staged_run_byte(Tile const& tile, int operand, unsigned byte) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  if (walk.run_rank == 0 || walk.order[walk.run_rank - 1] != staging.skew_edge) return byte;
  return byte + byte / (staging.skew_period * staging.stride[staging.skew_edge]) * staging.skew_bytes;
}

/// Where word `position + step` of the *output's* run lies, from the start of its staged row.
///
/// A thread asks for every word of a chunk with one `position` and constant steps. So the two numbers are
/// split into digits apart, and added with carries: the divisions are then shared by the whole chunk, and
/// where no carry can occur a step costs nothing but an immediate offset.
TRANSOM_INLINE unsigned staged_output_word(Tile const& tile, Staging const& staging, Divider elastic_extent,
                                           unsigned position, unsigned step) {
  Walk const& walk = tile.walks[output];
  unsigned granule = walk.access == Access::aligned ? chunk_bytes / tile.word : 1;  // Divides `position`.
  unsigned offset = 0;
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

    offset += index * staging.stride[edge] + fixed * staging.stride[edge];
    if (edge != staging.skew_edge) continue;
    unsigned const period = staging.skew_period;
    unsigned const gaps = may_carry ? (index + fixed) / period : (index + fixed % period) / period + fixed / period;
    offset += gaps * staging.skew_bytes;
  }
  return offset;
}

}  // namespace transom::portable
