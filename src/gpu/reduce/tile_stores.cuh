// The elementwise outputs of a fused kernel. Each takes an input's way backwards: one in the layout that the
// threads compute in is stored from their registers. Any other is scattered into shared memory, already in
// its own dtype, and written along its own runs.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

/// So many bytes of a thread's vector of a store, from the word `step` on.
TRANSOM_INLINE Vector part_of(Vector const* packed, int step, int word, int bytes) {
  return extract_word(packed[step * word / max_vector_bytes], step * word % max_vector_bytes, bytes);
}

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void store_from_registers(Block<tile, Index> const& block, Share<Index> const& share,
                                         Vector const* packed) {
  Walk const& walk = tile.walks[operand];
  auto const store_words = [&](bool condition, int step, int bytes) {
    store_global_if(condition, const_cast<char*>(address_of<operand>(block, share.row, share.position, step)),
                    part_of(packed, step, walk.word, bytes), bytes);
  };
  int const bytes = lesser(walk.access_bytes, +max_vector_bytes);
  bool const may_be_cut = tile.reduction.aligned_to != 0 && walk.access == Access::aligned;
  TRANSOM_UNROLL
  for (int step = 0; step < vector_words(tile); step += bytes / walk.word)
    store_words(may_be_cut ? share.whole : takes(tile, share, step), step, bytes);
  TRANSOM_IF (tile.reduction.aligned_to != 0) {
    if (!may_be_cut || share.whole || !takes_any(tile, share)) return;
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); ++step)
      store_words(takes(tile, share, step), step, walk.word);
  }
}

/// The narrow words at one step of two or four passes, side by side. The steps share the first half of the
/// work.
template <int operand, Tile const& tile>
TRANSOM_INLINE Vector column_of(Held const* packed, int pass, int count, int step) {
  int const word = tile.walks[operand].word;
  int const at = step * word;
  auto const unit = [&](int row) {
    int const below = pass + row * tile.walks[output].lanes.passes_along;
    return packed[is_live(tile, below) ? below : pass][operand][at / max_vector_bytes].unit[at / 4 % 4];
  };
  if (word == 2) return {pick_bytes(unit(0), unit(1), at % 4 == 0 ? 0x5410 : 0x7632)};
  auto const pairs = [&](int row) {
    return pick_bytes(unit(row), unit(row + 1), at % 4 < 2 ? 0x5140 : 0x7362);
  };
  return {pick_bytes(pairs(0), count == 4 ? pairs(2) : 0, at % 2 == 0 ? 0x5410 : 0x7632)};
}

/// Narrow words that are neighbours there go four bytes at a time: those of one vector, or of several passes.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void scatter(Block<tile, Index> const& block, Held const* packed, char* shared) {
  TRANSOM_IF (is_store(tile, operand) && is_staged(tile, operand)) {
    Walk const& walk = tile.walks[operand];
    Staging const& staging = tile.staging[operand];
    Lanes const& lanes = tile.walks[output].lanes;
    bool const is_along = walk.run_rank > 0 && walk.order[0] == tile.walks[output].order[0];
    int const sides = vector_words(tile) | tile.edges[walk.order[0]].extent | greater(4 / walk.word, 1);
    int const along = is_along && !is_uneven(tile) ? sides & -sides : 1;
    int const down = stacked_words(tile, operand);
    TRANSOM_UNROLL
    for (int group = 0; group < pass_count(lanes) / down; ++group) {
      int const pass_down = group / lanes.passes_along * down;
      int const pass = group % lanes.passes_along + pass_down * lanes.passes_along;
      if (!is_live(tile, pass)) continue;
      Slot const slot = block.slot(output, group % lanes.passes_along, pass_down);
      RunPosition const first = run_position(tile, {}, position_of(tile, slot.access));
      auto const start = static_cast<int>(staged_row(tile, output, staging, slot.row));
      TRANSOM_UNROLL
      for (int step = 0; step < vector_words(tile); step += along) {
        if (is_uneven(tile) && step == vector_words(tile) - 1 &&
            first.index[0] + step == int(position_of(tile, slot.access + 1)))
          continue;
        SharedOffset const place = staged_output_word(tile, staging, start, first, step);
        store(shared + place.varying + place.fixed,
              down == 1 ? part_of(packed[pass][operand], step, walk.word, along * walk.word)
                        : column_of<operand, tile>(packed, pass, down, step),
              along * down * walk.word);
      }
    }
  }
}

/// Packs a pass's words in the store's own dtype, and writes them unless they are for `scatter`.
template <int operand, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void put_results(Block<tile, Index> const& block, Share<Index> const& share,
                                Program const& program, Results const* results, Held& packed) {
  TRANSOM_IF (is_store(tile, operand) && goes_by_words(tile, operand)) {
    int const words = lesser(vector_words(tile), max_vector_bytes / tile.walks[operand].word);
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); step += words) {
      packed[operand][step / words] =
          pack_results(program, TRANSOM_CONSTANT(operand - first_store(tile)), results + step,
                       tile.reduction.totals, lesser(words, vector_words(tile) - step));
    }
    TRANSOM_IF (!is_staged(tile, operand)) store_from_registers<operand>(block, share, packed[operand]);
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
    TRANSOM_UNROLL
    for (int down = 0; down < walk.rows; down += tile.threads / lanes) {
      next_pass(round);
      unsigned const number = thread / lanes + down;
      Row<Index> const row = block.locate_row(operand, number);
      auto const head = static_cast<int>(-static_cast<unsigned>(row.offset) % max_vector_bytes);
      int const byte = loose < head ? loose : loose + (greater(run.end - head, 0) & -max_vector_bytes);
      bool const is_loose = number < unsigned(walk.rows) && row.inside && byte < run.end;
      unsigned const from = staged_row(tile, operand, staging, number) + byte + gaps_in_run(staging, byte);
      store_global_if(is_loose, below + (row.offset + byte + max_vector_bytes),
                      load(shared + staging.offset + (is_loose ? from : 0), walk.word), walk.word);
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
