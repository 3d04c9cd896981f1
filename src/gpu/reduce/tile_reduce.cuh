// The reducing kernel. It computes a tile as the elementwise kernel does, but in an input's layout and for
// several results at once. It reduces some of those, and stores the others.
//
// Every extent of the tile is a power of two, so a word's place in it is a string of bits: some say which of
// a thread's registers holds it, five or six which lane, and the rest which warp. Each bit belongs to an edge
// that is kept or to one that is reduced. Removing a reduced bit combines the pairs that differ only in it:
// in registers, by a shuffle, or through shared memory. That is pairwise summation over any set of axes, in
// an order that nothing at run time can change. There are no atomics.
#pragma once

#include "gpu/reduce/tile_stores.cuh"

namespace transom::kernels {

/// Whether a word's or a thread's number has none of the reduced bits, so that others are reduced into it.
TRANSOM_INLINE bool leads(unsigned number, unsigned kept) { return (number & ~kept) == 0; }

/// For each reduction, a value for each of a thread's words.
using Totals = Value[max_totals][max_thread_words];

/// Calls `visit(which reduction, word)` for each total that a thread keeps.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_total(Visit const& visit) {
  TRANSOM_UNROLL
  for (int which = 0; which < tile.reduction.totals; ++which) {
    TRANSOM_UNROLL
    for (unsigned word = 0; word < thread_words(tile); ++word) {
      if (leads(word, tile.reduction.kept_words)) visit(which, word);
    }
  }
}

/// Combines the terms that differ only in a reduced bit of their word.
template <Tile const& tile, class Program>
TRANSOM_INLINE void reduce_words(Program const& program, int which, Value* terms) {
  unsigned const kept = tile.reduction.kept_words;
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < thread_words(tile); bit *= 2) {
    if ((kept & bit) != 0) continue;
    TRANSOM_UNROLL
    for (unsigned word = 0; word < thread_words(tile); ++word) {
      if (leads(word % (2 * bit), kept)) terms[word] = program.combine(which, terms[word], terms[word + bit]);
    }
  }
}

/// Writes one tile of each store, and adds the tile to a thread's totals.
template <int... operands, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void reduce_tile(Inputs<operands...> list, Block<tile, Index> const& block,
                                Program const& program, Totals& totals, char* shared) {
  Runs const run = block.runs(output);
  Held held[max_passes];
  load_inputs(list, block, run, held, shared);

  // No branch, so that the compiler is free to interleave the passes.
  Totals terms;
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    Share<Index> const share = share_of(block, run, pass);
    int const inside = tile.reduction.ragged != 0 ? share.room : share.whole ? vector_words(tile) : 0;
    Results results;
    compute_words(list, block,
                  {share.row, share.position, vector_words(tile), inside, true, held + pass, shared}, program,
                  [&](int step, Value const* computed) {
                    // Past the end of a kept run, a total is never stored, and can be anything.
                    bool const counts = takes(tile, share, step & ~tile.reduction.kept_words);
                    TRANSOM_UNROLL
                    for (int which = 0; which < tile.reduction.totals; ++which)
                      terms[which][pass * vector_words(tile) + step] =
                          counts ? computed[which] : program.identity(which);
                    TRANSOM_UNROLL
                    for (int which = 0; which < tile.stores; ++which)
                      results[step][which] = computed[tile.reduction.totals + which];
                  });
    (put_results<operands>(block, share, results, shared), ...);
  }

  TRANSOM_UNROLL
  for (int which = 0; which < tile.reduction.totals; ++which)
    reduce_words<tile>(program, which, terms[which]);
  for_each_total<tile>([&](int which, unsigned word) {
    totals[which][word] = program.combine(which, totals[which][word], terms[which][word]);
  });

  TRANSOM_IF (has_staged_store(tile)) {
    sync_block();
    (write_staged<operands>(block, shared), ...);
  }
}

template <Tile const& tile, class Program>
TRANSOM_INLINE Value reduce_lanes(Program const& program, int which, Value total) {
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < unsigned(tile.warp_size); bit *= 2) {
    if ((tile.reduction.kept_threads & bit) != 0) continue;
    Value other{};
    TRANSOM_UNROLL
    for (int unit = 0; unit * 4 < tile.reduction.accumulator_bytes[which]; ++unit) {
      other.unit[unit] = shuffle_xor(total.unit[unit], bit);
    }
    total = program.combine(which, total, other);
  }
  return total;
}

/// Calls `visit(which, total, its place in shared memory)`. Neighbouring threads have neighbouring places, so
/// there are no bank conflicts.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_place(Totals& totals, char* shared, Visit const& visit) {
  for_each_total<tile>([&](int which, unsigned word) {
    int const bytes = tile.reduction.accumulator_bytes[which];
    visit(which, totals[which][word], shared + thread_index(tile.threads) * bytes);
    shared += tile.threads * bytes;
  });
}

template <Tile const& tile, class Program>
TRANSOM_INLINE void reduce_warps(Program const& program, Totals& totals, char* shared) {
  for_each_place<tile>(totals, shared, [&](int which, Value const& total, char* place) {
    store(place, total, tile.reduction.accumulator_bytes[which]);
  });
  sync_block();
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  for_each_place<tile>(totals, shared, [&](int which, Value& total, char const* place) {
    int const bytes = tile.reduction.accumulator_bytes[which];
    TRANSOM_UNROLL
    for (unsigned other = tile.warp_size; other < unsigned(tile.threads); other += tile.warp_size) {
      if ((other & tile.reduction.kept_threads) == 0)
        total = program.combine(which, total, load(place + other * bytes, bytes));
    }
  });
}

/// `block` is at index 0 of every reduced axis.
template <Tile const& tile, class Index, class Program>
TRANSOM_INLINE void store_totals(Block<tile, Index> const& block, Program const& program,
                                 Totals const& totals, Groups const& groups, unsigned group) {
  Runs const run = block.runs(output);
  for_each_total<tile>([&](int which, unsigned word) {
    next_pass();
    Share<Index> const share = share_of(block, run, word / vector_words(tile));
    if (!takes(tile, share, word % vector_words(tile))) return;
    Uint64 const element =
        group * groups.output_stride +
        block.locate_row(output, share.row, share.position + word % vector_words(tile)).offset;
    int const bytes = tile.reduction.output_bytes[which];
    store_global(groups.outputs[which] + element * bytes, program.finish(which, totals[which][word]), bytes);
  });
}

/// Besides `program(inputs, results)`, it takes `identity(which)`, `combine(which, a, b)` and `finish(which,
/// total)`.
template <Tile const& tile, class Index, class InputList, int Operands, class Program>
TRANSOM_INLINE void tile_reduce(ProgramArguments<Operands> const& arguments, Program const& program,
                                char* shared) {
  Groups const& groups = arguments.groups;
  unsigned group = block_index();
  unsigned const kept = divmod(group, groups.kept_tiles);
  unsigned const first = group * groups.tiles_per_group;
  unsigned const end = lesser(first + groups.tiles_per_group, groups.reduced_tiles);

  Totals totals;
  for_each_total<tile>([&](int which, unsigned word) { totals[which][word] = program.identity(which); });
  TRANSOM_NO_UNROLL
  for (unsigned reduced = first; reduced < end; ++reduced) {
    Block<tile, Index> const block(arguments.tile, kept + reduced * groups.kept_tiles.divisor);
    if (block.spare) continue;
    reduce_tile(InputList{}, block, program, totals, shared);
    TRANSOM_IF (tile.reduction.totals == 0) return;
    TRANSOM_IF (stages_any(tile, 1, tile.operand_count))
      sync_block();  // Shared memory is about to be written again.
  }

  for_each_total<tile>([&](int which, unsigned word) {
    totals[which][word] = reduce_lanes<tile>(program, which, totals[which][word]);
  });
  TRANSOM_IF (reduces_across_warps(tile)) {
    reduce_warps<tile>(program, totals, shared);
  }
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  store_totals(Block<tile, Index>(arguments.tile, kept), program, totals, groups, group);
}

}  // namespace transom::kernels
