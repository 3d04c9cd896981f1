// Brings an input's tile from global into shared memory.
//
// A thread issues all its loads before it uses any: memory takes about half a microsecond to answer, and only
// loads in flight hide that. Global loads are always aligned. Where a run starts at an odd address, the shift
// is undone on the way into shared memory, so the staged tile looks the same whatever the alignment was.
#pragma once

#include "gpu/kernels/tile_address.cuh"

namespace transom::kernels {

/// One thread's share of one pass.
template <class Index>
struct Load {
  Slot slot;
  Index run_offset;  ///< Of the start of the run.
  Index offset;      ///< Of the aligned access.
  unsigned lag;      ///< The bytes that it stages start this far, 0 to 3, into the access and run on past it.
  int byte;          ///< Where those belong in the run: a multiple of 4, and negative before its start.
  bool wanted;       ///< Some of them are inside the tile and the array.
  bool safe;         ///< All that it reads is inside the array.
};

template <class Index>
TRANSOM_INLINE Load<Index> plan_load(Block<Index> const& block, int operand, int pass) {
  Tile const& tile = block.tile;
  TileOperand const& array = block.arguments.operands[operand];
  bool const shifted = tile.walks[operand].access == Access::shifted;
  int const bytes = access_bytes(tile, operand);
  Slot const slot = slot_of(tile, operand, thread_index(tile.threads), pass);
  Row<Index> const row = block.locate_row(operand, slot.row);
  RunBounds const run = block.run_bounds(operand);

  unsigned const shift = shifted ? static_cast<unsigned>(row.offset) % chunk_bytes : 0;
  unsigned const lag = tile.word < 4 ? shift % 4 : 0;
  Index const offset = row.offset - shift + slot.access * bytes;
  auto const byte = static_cast<int>(slot.access * bytes - shift + lag);
  bool const wanted = slot.exists && row.inside && byte < run.end && byte + bytes > run.begin;
  bool const safe = !shifted || offset - static_cast<Index>(array.safe_begin) < static_cast<Index>(array.safe_size);
  return {slot, row.offset, offset, lag, byte, wanted, safe};
}

/// `next` is the four bytes after `value`.
template <class Index>
TRANSOM_INLINE void stage(Tile const& tile, int operand, Load<Index> const& plan, Chunk value, unsigned next,
                          char* shared) {
  Staging const& staging = tile.staging[operand];
  bool const shifted = tile.walks[operand].access == Access::shifted;
  if (shifted && tile.word < 4) {
    TRANSOM_UNROLL
    for (int at = 0; at < 4; ++at) {
      value.unit[at] = funnel_shift(value.unit[at], at < 3 ? value.unit[at + 1] : next, plan.lag * 8);
    }
  }
  unsigned const row = staged_row(tile, operand, staging, plan.slot.row);
  TRANSOM_UNROLL
  for (int at = 0; at < access_bytes(tile, operand); at += staging.store_bytes) {
    unsigned const byte = plan.byte + at;
    if (plan.slot.exists && (!shifted || byte < static_cast<unsigned>(run_bytes(tile, operand)))) {
      store(shared + (row + staged_run_byte(tile, operand, byte)), bytes_from(value, at), staging.store_bytes);
    }
  }
}

/// The aligned chunks at the two ends of an array can reach outside it. Those are read a word at a time.
template <class Index>
TRANSOM_INLINE void stage_unsafe_chunks(Block<Index> const& block, int operand, char* shared) {
  Tile const& tile = block.tile;
  RunBounds const run = block.run_bounds(operand);
  TRANSOM_NO_UNROLL
  for (int pass = 0; pass < pass_count(tile, operand); ++pass) {
    Load<Index> const plan = plan_load(block, operand, pass);
    if (!plan.wanted || plan.safe) continue;
    unsigned const row = staged_row(tile, operand, tile.staging[operand], plan.slot.row);
    TRANSOM_NO_UNROLL
    for (int byte = greater(plan.byte, run.begin); byte < lesser(plan.byte + chunk_bytes, run.end);
         byte += tile.word) {
      Chunk const word = load_global(block.arguments.operands[operand].base + (plan.run_offset + byte), tile.word);
      store(shared + (row + staged_run_byte(tile, operand, byte)), word, tile.word);
    }
  }
}

template <class Index>
TRANSOM_INLINE void load_tile(Block<Index> const& block, int operand, char* shared) {
  Tile const& tile = block.tile;
  char const* const base = block.arguments.operands[operand].base;
  int const passes = pass_count(tile, operand);
  Load<Index> plans[max_passes];
  Chunk values[max_passes];
  unsigned next[max_passes];
  bool unsafe = false;

  TRANSOM_UNROLL
  for (int pass = 0; pass < passes; ++pass) {
    Load<Index> const plan = plans[pass] = plan_load(block, operand, pass);
    bool const read = plan.wanted && plan.safe;
    values[pass] = read ? load_global(base + plan.offset, access_bytes(tile, operand)) : Chunk{};
    // The neighbouring lane asks for the same sector, so this costs no memory traffic.
    next[pass] = read && plan.lag != 0 ? load_global(base + plan.offset + chunk_bytes, 4).unit[0] : 0;
    unsafe |= plan.wanted && !plan.safe;
  }
  TRANSOM_UNROLL
  for (int pass = 0; pass < passes; ++pass) stage(tile, operand, plans[pass], values[pass], next[pass], shared);
  if (unsafe) stage_unsafe_chunks(block, operand, shared);
}

}  // namespace transom::kernels
