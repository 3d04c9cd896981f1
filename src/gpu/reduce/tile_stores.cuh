// The elementwise outputs of a fused kernel. Each takes an input's way backwards: one in the layout that the
// threads compute in is stored from their registers. Any other is scattered into shared memory, already in
// its own dtype, and written along its own runs.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

/// What a thread has computed in one pass, by word and by store.
using Results = Value[max_vector_bytes][max_tile_operands - 1];

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void store_from_registers(Block<tile, Index> const& block, Share<Index> const& share,
                                         Results const& results, int which) {
  Walk const& walk = tile.walks[operand];
  int const words = lesser(walk.access_bytes, +max_vector_bytes) / walk.word;
  TRANSOM_UNROLL
  for (int step = 0; step < vector_words(tile); step += words) {
    Vector vector{};
    TRANSOM_UNROLL
    for (int at = 0; at < words; ++at)
      insert_word(vector, at * walk.word, results[step + at][which], walk.word);
    store_global_if(takes(tile, share, step),
                    const_cast<char*>(address_of<operand>(block, share.row, share.position, step)), vector,
                    words * walk.word);
  }
}

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void scatter(Share<Index> const& share, Results const& results, int which, char* shared) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  // Narrow words that stay neighbours go four bytes at a time.
  bool const is_along = walk.run_rank > 0 && walk.order[0] == tile.walks[output].order[0];
  int const words = is_along ? lesser(vector_words(tile), greater(4 / walk.word, 1)) : 1;
  RunPosition const first = run_position(tile, {}, share.position);
  auto const start = static_cast<int>(staged_row(tile, output, staging, share.row));
  TRANSOM_UNROLL
  for (int step = 0; step < vector_words(tile); step += words) {
    Vector unit = results[step][which];
    TRANSOM_UNROLL
    for (int at = 1; at < words; ++at)
      insert_word(unit, at * walk.word, results[step + at][which], walk.word);
    SharedOffset const place = staged_output_word(tile, staging, start, first, step);
    store(shared + place.varying + place.fixed, unit, words * walk.word);
  }
}

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void put_results(Block<tile, Index> const& block, Share<Index> const& share,
                                Results const& results, char* shared) {
  TRANSOM_IF (is_store(tile, operand)) {
    int const which = operand - first_store(tile);
    TRANSOM_IF (is_staged(tile, operand)) {
      scatter<operand, tile>(share, results, which, shared);
    } else {
      store_from_registers<operand>(block, share, results, which);
    }
  }
}

/// The vector that begins at any `byte` of a staged run. It is whole.
template <int operand, Tile const& tile>
TRANSOM_INLINE Vector staged_vector(char const* run, int byte) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  unsigned const lag = walk.access == Access::shifted && walk.word < 4 ? byte % 4U : 0;
  auto const piece = [&](int at, int bytes) { return load(run + at + gaps_in_run(staging, at), bytes); };
  Vector vector{};
  TRANSOM_UNROLL
  for (int at = 0; at < walk.access_bytes; at += staging.store_bytes)
    insert_word(vector, at, piece(byte - lag + at, staging.store_bytes), staging.store_bytes);
  TRANSOM_IF (tile.walks[operand].access == Access::shifted && tile.walks[operand].word < 4) {
    unsigned const next = piece((byte + max_vector_bytes - 1) & ~3, 4).unit[0];
    TRANSOM_UNROLL
    for (int at = 0; at < 4; ++at)
      vector.unit[at] = funnel_shift(vector.unit[at], at < 3 ? vector.unit[at + 1] : next, lag * 8);
  }
  return vector;
}

/// What lies before a run's first aligned vector and after its last is one more vector's worth, but in a tile
/// that the array's edge has cut. Neighbouring lanes write it a word each.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void write_loose_ends(Block<tile, Index> const& block, Runs const& run, char const* shared) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  unsigned const lanes = max_vector_bytes / walk.word;
  unsigned const thread = thread_index(tile.threads);
  char* const below = block.operands[operand].base - max_vector_bytes;
  TRANSOM_NO_UNROLL
  for (int round = 0; round < (run.end % max_vector_bytes == 0 ? 1 : 2); ++round) {
    int const loose = round * max_vector_bytes + static_cast<int>(thread % lanes) * walk.word;
    TRANSOM_NO_UNROLL
    for (int down = 0; down < walk.rows; down += tile.threads / lanes) {
      next_pass(round);
      unsigned const number = thread / lanes + down;
      Row<Index> const row = block.locate_row(operand, number);
      auto const head = static_cast<int>(-static_cast<unsigned>(row.offset) % max_vector_bytes);
      int const byte = loose < head ? loose : loose + (greater(run.end - head, 0) & -max_vector_bytes);
      if (number >= unsigned(walk.rows) || !row.inside || byte >= run.end) continue;
      char const* const from = shared + staging.offset + staged_row(tile, operand, staging, number) + byte +
                               gaps_in_run(staging, byte);
      store_global(below + (row.offset + byte + max_vector_bytes), load(from, walk.word), walk.word);
    }
  }
}

/// After a barrier. Like a load, each store is aligned wherever its run starts.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void write_staged(Block<tile, Index> const& block, char const* shared) {
  TRANSOM_IF (is_store(tile, operand) && is_staged(tile, operand)) {
    Walk const& walk = tile.walks[operand];
    Runs const run = block.runs(operand);
    TRANSOM_UNROLL
    for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
      next_pass();
      Slot const slot = block.slot(operand, pass % walk.lanes.passes_along, pass / walk.lanes.passes_along);
      Row<Index> const row = block.locate_row(operand, slot.row);
      unsigned const head = walk.access == Access::shifted ? -phase(walk, run, row) % max_vector_bytes : 0;
      auto const byte = static_cast<int>(slot.access * walk.access_bytes + head);
      if (!slot.exists || !row.inside || byte + walk.access_bytes > run.end) continue;
      SharedOffset const place = staged_input_row(tile, operand, slot);
      store_global(block.operands[operand].base + (row.offset + byte),
                   staged_vector<operand, tile>(shared + place.varying + place.fixed, byte),
                   walk.access_bytes);
    }
    TRANSOM_IF (tile.walks[operand].access == Access::shifted) write_loose_ends<operand>(block, run, shared);
  }
}

}  // namespace transom::kernels
