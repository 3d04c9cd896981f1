// The reducing kernel. It computes a tile as the fused kernel does, and reduces it instead of storing it.
//
// Every extent of the tile is a power of two, so a word's place in it is a string of bits: some say which of
// a thread's registers holds it, five or six which lane, and the rest which warp. Each bit belongs to an edge
// that is kept or to one that is reduced. Removing a reduced bit combines the pairs that differ only in it:
// in registers, by a shuffle, or through shared memory. That is pairwise summation over any set of axes, in
// an order that nothing at run time can change. There are no atomics.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

/// Whether a word's or a thread's number has none of the reduced bits, so that others are reduced into it.
TRANSOM_INLINE bool leads(unsigned number, unsigned kept) { return (number & ~kept) == 0; }

/// Adds one tile to a thread's totals.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void reduce_tile(Block<tile, Index> const& block, Program const& program, Value* totals,
                                char* shared) {
  Runs const run = block.runs(output);
  Held held[max_passes];
  load_inputs(InputList{}, block, run, held, shared);

  // No branch, so that the compiler is free to interleave the passes.
  Value values[max_thread_words];
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    Share<Index> const share = share_of(block, run, pass);
    int const inside = tile.reduction.ragged != 0 ? share.room : share.whole ? vector_words(tile) : 0;
    compute_words(InputList{}, block,
                  {share.row, share.position, vector_words(tile), inside, true, held + pass, shared}, program,
                  [&](int step, Value const& result) {
                    // Past the end of a kept run, a total is never stored, and can be anything.
                    bool const counts = takes(tile, share, step & ~tile.reduction.kept_words);
                    values[pass * vector_words(tile) + step] = counts ? result : program.identity();
                  });
  }

  unsigned const kept = tile.reduction.kept_words;
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < thread_words(tile); bit *= 2) {
    if ((kept & bit) != 0) continue;
    TRANSOM_UNROLL
    for (unsigned word = 0; word < thread_words(tile); ++word) {
      if (leads(word % (2 * bit), kept)) values[word] = program.combine(values[word], values[word + bit]);
    }
  }
  TRANSOM_UNROLL
  for (unsigned word = 0; word < thread_words(tile); ++word) {
    if (leads(word, kept)) totals[word] = program.combine(totals[word], values[word]);
  }
}

template <Tile const& tile, class Program>
TRANSOM_INLINE Value reduce_lanes(Program const& program, Value total) {
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < unsigned(tile.warp_size); bit *= 2) {
    if ((tile.reduction.kept_threads & bit) != 0) continue;
    Value other{};
    TRANSOM_UNROLL
    for (int unit = 0; unit * 4 < tile.reduction.accumulator_bytes; ++unit) {
      other.unit[unit] = shuffle_xor(total.unit[unit], bit);
    }
    total = program.combine(total, other);
  }
  return total;
}

/// Calls `visit(total, its place in shared memory)`. Neighbouring threads have neighbouring places, so there
/// are no bank conflicts.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_total(Value* totals, char* shared, Visit const& visit) {
  char* place = shared + thread_index(tile.threads) * tile.reduction.accumulator_bytes;
  TRANSOM_UNROLL
  for (unsigned word = 0; word < thread_words(tile); ++word) {
    if (!leads(word, tile.reduction.kept_words)) continue;
    visit(totals[word], place);
    place += tile.threads * tile.reduction.accumulator_bytes;
  }
}

template <Tile const& tile, class Program>
TRANSOM_INLINE void reduce_warps(Program const& program, Value* totals, char* shared) {
  int const bytes = tile.reduction.accumulator_bytes;
  for_each_total<tile>(totals, shared, [&](Value const& total, char* place) { store(place, total, bytes); });
  sync_block();
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  for_each_total<tile>(totals, shared, [&](Value& total, char const* place) {
    TRANSOM_UNROLL
    for (unsigned other = tile.warp_size; other < unsigned(tile.threads); other += tile.warp_size) {
      if ((other & tile.reduction.kept_threads) == 0)
        total = program.combine(total, load(place + other * bytes, bytes));
    }
  });
}

/// `block` is at index 0 of every reduced axis.
template <Tile const& tile, class Index, class Program>
TRANSOM_INLINE void store_totals(Block<tile, Index> const& block, Program const& program, Value const* totals,
                                 char* base) {
  Runs const run = block.runs(output);
  TRANSOM_UNROLL
  for (unsigned word = 0; word < thread_words(tile); ++word) {
    if (!leads(word, tile.reduction.kept_words)) continue;
    next_pass();
    Share<Index> const share = share_of(block, run, word / vector_words(tile));
    if (!takes(tile, share, word % vector_words(tile))) continue;
    store_global(
        base + block.locate_row(output, share.row, share.position + word % vector_words(tile)).offset,
        program.finish(totals[word]), tile.walks[output].word);
  }
}

/// Besides `program(inputs)`, it takes `identity()`, `combine(a, b)` and `finish(total)`.
template <Tile const& tile, class Index, class InputList, int Operands, class Program>
TRANSOM_INLINE void tile_reduce(ProgramArguments<Operands> const& arguments, Program const& program,
                                char* shared) {
  Groups const& groups = arguments.groups;
  unsigned group = block_index();
  unsigned const kept = divmod(group, groups.kept_tiles);
  unsigned const first = group * groups.tiles_per_group;
  unsigned const end = lesser(first + groups.tiles_per_group, groups.reduced_tiles);

  Value totals[max_thread_words];
  TRANSOM_UNROLL
  for (unsigned word = 0; word < thread_words(tile); ++word) totals[word] = program.identity();
  TRANSOM_NO_UNROLL
  for (unsigned reduced = first; reduced < end; ++reduced) {
    Block<tile, Index> const block(arguments.tile, kept + reduced * groups.kept_tiles.divisor);
    if (block.spare) continue;
    reduce_tile<InputList>(block, program, totals, shared);
    TRANSOM_IF (has_staged_input(tile)) sync_block();  // Shared memory is about to be written again.
  }

  TRANSOM_UNROLL
  for (unsigned word = 0; word < thread_words(tile); ++word) {
    if (leads(word, tile.reduction.kept_words)) totals[word] = reduce_lanes<tile>(program, totals[word]);
  }
  TRANSOM_IF (reduces_across_warps(tile)) {
    reduce_warps<tile>(program, totals, shared);
  }
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  Block<tile, Index> const block(arguments.tile, kept);
  store_totals(block, program, totals, block.operands[output].base + group * groups.output_stride);
}

}  // namespace transom::kernels
