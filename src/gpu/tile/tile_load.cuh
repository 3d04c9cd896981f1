// Brings an input's tile from global into shared memory, and from there to the threads that need it.
//
// A thread issues all its loads before it uses any: memory takes about half a microsecond to answer, and only
// loads in flight hide that. Global loads are always aligned. Where a run starts at an odd address, the shift
// is undone on the way into shared memory, so the staged tile looks the same whatever the alignment was.
#pragma once

#include "gpu/tile/tile_address.cuh"

namespace transom::kernels {

/// One thread's share of one pass.
template <class Index>
struct Load {
  Slot slot;
  Index offset;  ///< Of the aligned access; 0 if none of it is wanted.
  unsigned lag;  ///< The bytes that it stages start this far, 0 to 3, into the access and run on past it.
  int byte;      ///< Where those belong in the run: a multiple of 4, and negative before its start.
};

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE Load<Index> plan_load(Block<tile, Index> const& block, Runs const& run, int pass) {
  Walk const& walk = tile.walks[operand];
  Slot const slot = block.slot(operand, pass % walk.lanes.passes_along, pass / walk.lanes.passes_along);
  Row<Index> const row = block.locate_row(operand, slot.row);

  unsigned const shift = walk.access == Access::shifted ? phase(walk, run, row) % max_vector_bytes : 0;
  unsigned const lag = walk.word < 4 ? shift % 4 : 0;
  auto const start = static_cast<int>(slot.access * walk.access_bytes - shift);
  int const byte = start + static_cast<int>(lag);
  // Loading something harmless costs fewer instructions than not loading.
  bool const wanted = slot.exists & (byte < run.end) &
                      (walk.halo_bytes == 0 || byte + walk.access_bytes > run.begin) & row.inside;
  return {slot, wanted ? row.offset + start : 0, lag, byte};
}

/// `next` is the four bytes after `value`.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void stage(Load<Index> const& plan, Vector value, unsigned next, char* shared) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  bool const shifted = walk.access == Access::shifted;
  if (shifted && walk.word < 4) {
    TRANSOM_UNROLL
    for (int at = 0; at < 4; ++at) {
      value.unit[at] = funnel_shift(value.unit[at], at < 3 ? value.unit[at + 1] : next, plan.lag * 8);
    }
  }
  SharedOffset const row = staged_input_row(tile, operand, plan.slot);
  TRANSOM_UNROLL
  for (int at = 0; at < walk.access_bytes; at += staging.store_bytes) {
    int const byte = plan.byte + at;
    bool const in_run = !shifted || static_cast<unsigned>(byte) < static_cast<unsigned>(walk.run_bytes);
    store_shared_if(plan.slot.exists & in_run, shared,
                    row.varying + byte + gaps_in_run(staging, byte) + row.fixed, bytes_from(value, at),
                    staging.store_bytes);
  }
}

/// The aligned vectors at the two ends of an array can reach outside it, so a thread that meets one stages
/// its share again, a word at a time.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void stage_by_words(Block<tile, Index> const& block, Runs const& run, char* shared) {
  Walk const& walk = tile.walks[operand];
  char const* const below = block.operands[operand].base - max_vector_bytes;
  TRANSOM_NO_UNROLL
  for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
    Load<Index> const plan = plan_load<operand>(block, run, pass);
    Row<Index> const row = block.locate_row(operand, plan.slot.row);
    SharedOffset const place = staged_input_row(tile, operand, plan.slot);
    int const end = plan.slot.exists && row.inside ? lesser(plan.byte + max_vector_bytes, run.end) : 0;
    TRANSOM_NO_UNROLL
    for (int byte = greater(plan.byte, run.begin); byte < end; byte += walk.word) {
      store(shared + (place.varying + place.fixed + byte + gaps_in_run(tile.staging[operand], byte)),
            load_global(below + (row.offset + byte + max_vector_bytes), walk.word), walk.word);
    }
  }
}

/// `meanwhile` runs while the loads are in flight.
template <int operand, Tile const& tile, class Index, class Meanwhile>
TRANSOM_INLINE void load_tile(Block<tile, Index> const& block, char* shared, Meanwhile const& meanwhile) {
  Walk const& walk = tile.walks[operand];
  TileOperand const& array = block.operands[operand];
  bool const shifted = walk.access == Access::shifted;
  auto const last_load = static_cast<Index>(array.last_load);
  Runs const run = block.runs(operand);
  Load<Index> plans[max_passes];
  Vector values[max_passes];
  unsigned next[max_passes];
  Index furthest = 0;  // An offset before the array has wrapped, and so counts as far.

  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
    plans[pass] = plan_load<operand>(block, run, pass);
    furthest = greater(furthest, plans[pass].offset);
    char const* const from =
        array.base + (shifted ? lesser(plans[pass].offset, last_load) : plans[pass].offset);
    values[pass] = load_global(from, walk.access_bytes);
    // The neighbouring lane asks for the same sector, so this costs no memory traffic.
    next[pass] = shifted && walk.word < 4 ? load_global(from + max_vector_bytes, 4).unit[0] : 0;
  }
  meanwhile();
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
    stage<operand, tile>(plans[pass], values[pass], next[pass], shared);
  }
  if (shifted && furthest > last_load) stage_by_words<operand>(block, run, shared);
}

/// Calls `use(step, word)` for `count` consecutive words of one of the output's runs, which it collects from
/// an input's staged tile.
template <int operand, Tile const& tile, class Index, class Use>
TRANSOM_INLINE void gather(Block<tile, Index> const& block, char const* shared, unsigned row,
                           unsigned position, int count, Use const& use) {
  Staging const& staging = tile.staging[operand];
  int const elastic_cut = tile.elastic != 0 ? tile.edges[tile.walks[output].order[0]].cut : 0;
  RunPosition const first = run_position(tile, block.extents.part[elastic_cut][0], position);
  auto const start = static_cast<int>(staged_row(tile, output, staging, row));
  TRANSOM_UNROLL
  for (int step = 0; step < count; ++step) {
    SharedOffset const place = staged_output_word(tile, staging, start, first, step);
    use(step, load(shared + place.varying + place.fixed, tile.walks[operand].word));
  }
}

}  // namespace transom::kernels
