// Writes the output's tile, in aligned vectors wherever its runs start.
//
// Memory is written in sectors of 32 bytes, and a sector that two blocks share costs far more than one that
// is written whole. So when runs start at odd addresses, each row's *window* moves back to a sector boundary.
// The words that this takes from the tile before are the halo; reading them twice costs little, as L2 has
// them.
#pragma once

#include "gpu/tile/tile_address.cuh"

namespace transom::kernels {

/// Where the first access of a row starts, in bytes from the start of its run. With no halo that can be
/// before the run, but it keeps each sector within one warp's request.
TRANSOM_INLINE int window_start(Tile const& tile, unsigned phase) {
  Walk const& walk = tile.walks[output];
  if (walk.access != Access::shifted) return 0;
  return walk.halo_bytes - static_cast<int>((phase + walk.halo_bytes) % greater(tile.window, sector_bytes));
}

/// The words of the output that one thread takes in one pass.
template <class Index>
struct Share {
  unsigned row;
  unsigned position;  ///< Of the first, in the run.
  Index offset;
  bool whole;  ///< Whether all are inside the array. If not, only a ragged reduction takes any.
  int room;  ///< The words from the first to the end of the run, or of an uneven share, if that is inside the
             ///< array.
  int skipped;  ///< The words before its start.
  bool exists;  ///< Whether the row is inside the array.
};

/// Whether the word `step` after a share's first is taken.
template <class Index>
TRANSOM_INLINE bool takes(Tile const& tile, Share<Index> const& share, int step) {
  if (is_uneven(tile) && step == vector_words(tile) - 1) return step < share.room;
  return tile.reduction.ragged != 0 ? step >= share.skipped && step < share.room : share.whole;
}

template <class Index>
TRANSOM_INLINE bool takes_any(Tile const& tile, Share<Index> const& share) {
  return tile.reduction.ragged != 0 ? share.room > 0 : share.whole;
}

template <Tile const& tile, class Index>
TRANSOM_INLINE Share<Index> share_of(Block<tile, Index> const& block, Runs const& run, int along, int down) {
  Walk const& walk = tile.walks[output];
  Slot const slot = block.slot(output, along, down);
  Row<Index> const row = block.locate_row(output, slot.row);
  TRANSOM_IF (tile.reduction.packed_rows != 0) {
    unsigned const position = position_of(tile, slot.access);
    auto const count = static_cast<int>(position_of(tile, slot.access + 1) - position);
    return {slot.row, position, row.offset + position, row.inside, row.inside ? count : 0, 0, row.inside};
  }
  int byte = window_start(tile, phase(walk, run, row)) + static_cast<int>(slot.access) * walk.access_bytes;
  int const leader = tile.reduction.aligned_to;
  TRANSOM_IF (tile.reduction.aligned_to != 0)
    byte -= static_cast<int>(block.locate_row(leader, slot.row).offset / tile.walks[leader].word %
                             vector_words(tile));
  bool const exists = slot.exists && row.inside;
  return {slot.row,
          static_cast<unsigned>(byte) / walk.word,
          row.offset + byte,
          exists && byte >= run.begin && byte + walk.access_bytes <= run.end,
          exists ? run.end / walk.word - byte / walk.word : 0,
          leader != 0 ? run.begin - byte : 0,
          exists};
}

/// Where a run begins or ends inside a vector, that vector is written a word at a time, by neighbouring
/// lanes.
template <Tile const& tile, class Index, class Values>
TRANSOM_INLINE void store_ragged_ends(Block<tile, Index> const& block, Runs const& run,
                                      Values const& values) {
  Walk const& walk = tile.walks[output];
  int const bytes = walk.access_bytes;
  unsigned const words = vector_words(tile);
  unsigned const thread = thread_index(tile.threads);
  TRANSOM_NO_UNROLL
  for (int at_end = 0; at_end < 2; ++at_end) {
    // Windows meet on vector boundaries, so with a halo only the array's own ends are ragged.
    if (tile.window != 0 && (at_end != 0 ? run.end == walk.run_bytes : run.begin == 0)) continue;
    int const inner = at_end != 0 ? run.end - 1 : run.begin;
    TRANSOM_NO_UNROLL
    for (unsigned number = thread / words; number < unsigned(walk.rows); number += tile.threads / words) {
      next_pass(at_end);
      Row<Index> const row = block.locate_row(output, number);
      int const vector = inner - static_cast<int>(static_cast<unsigned>(row.offset + inner) % bytes);
      int const byte = vector + static_cast<int>(thread % words) * walk.word;
      bool const ragged = at_end != 0 ? vector >= run.begin && vector + bytes > run.end : vector < run.begin;
      bool const in_window = tile.window == 0 || unsigned(byte - window_start(tile, row.offset)) <
                                                     unsigned(walk.accesses * bytes);
      if (row.inside && ragged && in_window && byte >= run.begin && byte < run.end) {
        store_global(block.operands[output].base + (row.offset + byte),
                     values(number, static_cast<unsigned>(byte) / walk.word, walk.word), walk.word);
      }
    }
  }
}

/// `values(row, position, bytes)` gives so many bytes of the result, from that word of that row's run on.
template <Tile const& tile, class Index, class Values>
TRANSOM_INLINE void store_tile(Block<tile, Index> const& block, Values const& values) {
  Runs const run = block.runs(output);
  Walk const& walk = tile.walks[output];
  int const bytes = walk.access_bytes;

  TRANSOM_NO_UNROLL
  for (int along = 0; along < walk.lanes.passes_along; ++along) {
    TRANSOM_NO_UNROLL
    for (int down = 0; down < walk.lanes.passes_down; ++down) {
      next_pass();
      Share<Index> const share = share_of(block, run, along, down);
      if (share.whole) {
        store_global(block.operands[output].base + share.offset, values(share.row, share.position, bytes),
                     bytes);
      }
    }
  }

  if (walk.access == Access::shifted) store_ragged_ends(block, run, values);
}

}  // namespace transom::kernels
