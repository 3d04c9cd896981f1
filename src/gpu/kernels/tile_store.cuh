// Writes the output's tile, in aligned chunks wherever its runs start.
//
// Memory is written in sectors of 32 bytes, and a sector that two blocks share costs far more than one that is
// written whole. So when runs start at odd addresses, each row's *window* moves back to a sector boundary. The
// words that this takes from the tile before are the halo; reading them twice costs little, as L2 has them.
#pragma once

#include "gpu/kernels/tile_address.cuh"

#ifndef STORE_UNROLL
#define STORE_UNROLL TRANSOM_NO_UNROLL
#endif
namespace transom::kernels {

/// Where the first access of a row starts, in bytes from the start of its run.
template <class Index>
TRANSOM_INLINE int window_start(Tile const& tile, Index run_offset) {
  if (tile.walks[output].access != Access::shifted) return 0;
  int const halo = halo_bytes(tile, output);
  unsigned const alignment = tile.window != 0 ? tile.window : chunk_bytes;
  return halo - static_cast<int>(static_cast<unsigned>(run_offset + halo) % alignment);
}

/// Where a run begins or ends inside a chunk, that chunk is written a word at a time, by neighbouring lanes.
template <class Index, class Values>
TRANSOM_INLINE void store_ragged_ends(Block<Index> const& block, RunBounds run, Values const& values) {
  Tile const& tile = block.tile;
  unsigned const words = chunk_bytes / tile.word;
  TRANSOM_NO_UNROLL
  for (unsigned item = thread_index(tile.threads); item < row_count(tile, output) * 2 * words;
       item += tile.threads) {
    unsigned number = item;
    unsigned const word = take_digit(number, words);
    bool const at_end = take_digit(number, 2) != 0;
    Row<Index> const row = block.locate_row(output, number);
    int const inner = at_end ? run.end - 1 : run.begin;
    int const chunk = inner - static_cast<int>(static_cast<unsigned>(row.offset + inner) % chunk_bytes);
    int const byte = chunk + static_cast<int>(word) * tile.word;

    bool const ragged = at_end ? chunk >= run.begin && chunk + chunk_bytes > run.end : chunk < run.begin;
    auto const in_window = static_cast<unsigned>(byte - window_start(tile, row.offset));
    if (row.inside && ragged && byte >= run.begin && byte < run.end &&
        in_window < static_cast<unsigned>(accesses_per_run(tile, output) * chunk_bytes)) {
      store_global(block.arguments.operands[output].base + (row.offset + byte),
                   values(number, static_cast<unsigned>(byte) / tile.word, tile.word), tile.word);
    }
  }
}

/// `values(row, position, bytes)` gives so many bytes of the result, from that word of that row's run on.
template <class Index, class Values>
TRANSOM_INLINE void store_tile(Block<Index> const& block, Values const& values) {
  Tile const& tile = block.tile;
  RunBounds const run = block.run_bounds(output);
  int const bytes = access_bytes(tile, output);

  STORE_UNROLL
  for (int pass = 0; pass < pass_count(tile, output); ++pass) {
    Slot const slot = slot_of(tile, output, thread_index(tile.threads), pass);
    Row<Index> const row = block.locate_row(output, slot.row);
    int const byte = window_start(tile, row.offset) + static_cast<int>(slot.access) * bytes;
    if (slot.exists && row.inside && byte >= run.begin && byte + bytes <= run.end) {
      store_global(block.arguments.operands[output].base + (row.offset + byte),
                   values(slot.row, static_cast<unsigned>(byte) / tile.word, bytes), bytes);
    }
  }

  bool const whole_windows = tile.window != 0 && run.begin == 0 && run.end == run_bytes(tile, output);
  if (tile.walks[output].access == Access::shifted && !whole_windows) store_ragged_ends(block, run, values);
}

}  // namespace transom::kernels
