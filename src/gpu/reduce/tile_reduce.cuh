// The reducing kernel. It computes a tile as the elementwise kernel does, but in an input's layout and for
// several results at once. It reduces some of those, and stores the others. Before that come the stages of
// its chain, if it has one.
#pragma once

#include "gpu/reduce/tile_chain.cuh"
#include "gpu/reduce/tile_stores.cuh"

namespace transom::kernels {

/// Calls `visit(which reduction, word)` for the totals that a thread keeps, of every `stride`-th word. A loop
/// that is too long to unroll would leave them all in local memory.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_total(Visit const& visit, unsigned stride = 1) {
  for_each(TRANSOM_CONSTANT(tile.reduction.totals), [&](auto which) TRANSOM_LAMBDA {
    TRANSOM_UNROLL
    for (unsigned word = 0; word < word_numbers(tile); word += stride) {
      if (leads(word, tile.reduction.kept_words) && is_a_word(tile, word)) visit(which, word);
    }
  });
}

/// Writes one tile of each store, and adds the tile to a thread's totals.
template <int... operands, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void finish_tile(Inputs<operands...> list, Holding<tile, Index> const& own,
                                Program const& program, Totals& totals) {
  auto const rounds = [](int which) { return has_bit(tile.reduction.rounding, which); };
  Totals more;
  for_each_total<tile>([&](auto which, unsigned word) {
    more[which][word] = rounds(which) ? program.identity(which) : totals[which][word];
  });
  // Going round a pass that is outside the array is cheaper than a choice for each of many totals.
  bool const has_many_totals =
      does_several_things(tile) && tile.reduction.totals != 0 && (tile.reduction.kept_words & 1) != 0;
  Held packed[max_passes];
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    if (!is_live(tile, pass)) continue;
    Share<Index> const share = share_of(own.block, own.run, pass);
    // What the passes share, such as a reciprocal, must come before any branch.
    bool const branches = has_many_totals || (pass != 0 && has_bit(tile.chain.cut_passes, pass));
    if (branches) {
      if (!takes_any(tile, share)) continue;
      keep_branch();
    }
    Results results[max_vector_bytes];
    compute_share(list, own, share, pass, program, TRANSOM_CONSTANT(tile.chain.stages), results);
    (put_results<operands>(own.block, share, program, results, packed[pass]), ...);
    for_each(TRANSOM_CONSTANT(tile.reduction.totals), [&](auto which) TRANSOM_LAMBDA {
      accumulate(tile, share, pass, program, which, tile.reduction.kept_words,
                 !branches || tile.reduction.ragged != 0, results, more[which]);
    });
  }
  for_each_total<tile>([&](auto which, unsigned word) {
    totals[which][word] =
        rounds(which) ? program.combine(which, totals[which][word], more[which][word]) : more[which][word];
  });

  TRANSOM_IF (has_staged_store(tile)) {
    (scatter<operands>(own.block, packed, own.shared), ...);
    sync_block();
    (write_staged<operands>(own.block, own.shared), ...);
  }
}

/// The stages from this one on, where the tile holds its spans or shares them with a cluster.
template <int stage, int... operands, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void run_stages(Inputs<operands...> list, Holding<tile, Index> const& own,
                               Program const& program) {
  TRANSOM_IF (stage < tile.chain.stages && tile.chain.sweeps == 0) {
    begin_stage<tile>(program, TRANSOM_CONSTANT(stage), own.carried.totals);
    add_terms(list, own, program, TRANSOM_CONSTANT(stage), own.carried.totals);
    end_stage(list, own.block, program, TRANSOM_CONSTANT(stage), own.carried, own.shared);
    TRANSOM_IF (tile.chain.kept_count == 0) {
      TRANSOM_UNROLL
      for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass)
        (forget<operands, tile>(pass, own.held[pass]), ...);
    }
    if constexpr (stage + 1 < max_exchanges) run_stages<stage + 1>(list, own, program);
  }
}

/// Calls `visit(which, total, its place in shared memory)`. Neighbouring threads have neighbouring places, so
/// there are no bank conflicts.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_place(Totals& totals, char* shared, Visit const& visit) {
  for_each_total<tile>([&](auto which, unsigned word) {
    int const bytes = tile.reduction.accumulator_bytes[which];
    visit(which, totals[which][word], shared + thread_index(tile.threads) * bytes);
    shared += tile.threads * bytes;
  });
}

template <Tile const& tile, class Program>
TRANSOM_INLINE void reduce_warps(Program const& program, Totals& totals, char* shared) {
  for_each_place<tile>(totals, shared, [&](auto which, Value const& total, char* place) {
    store(place, total, tile.reduction.accumulator_bytes[which]);
  });
  sync_block();
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  for_each_place<tile>(totals, shared, [&](auto which, Value& total, char const* place) {
    int const bytes = tile.reduction.accumulator_bytes[which];
    TRANSOM_UNROLL
    for (unsigned other = tile.warp_size; other < unsigned(tile.threads); other += tile.warp_size) {
      if ((other & tile.reduction.kept_threads) == 0)
        total = program.combine(which, total, load(place + other * bytes, bytes));
    }
  });
}

/// How many of a thread's totals may be neighbours in the output.
TRANSOM_INLINE unsigned stored_together(Tile const& tile) {
  auto const words = static_cast<unsigned>(vector_words(tile));
  bool const keeps_vectors =
      (words & (words - 1)) == 0 && (tile.reduction.kept_words & (words - 1)) == words - 1;
  if (tile.reduction.totals != 1 || !keeps_vectors || tile.reduction.aligned_to != 0 || is_uneven(tile))
    return 1;
  return lesser<unsigned>(words, max_vector_bytes / tile.reduction.output_bytes[0]);
}

/// `block` is at index 0 of every reduced axis. Where few terms make each total, these stores are much of the
/// traffic, and go in vectors if they can.
template <Tile const& tile, class Index, class Program>
TRANSOM_INLINE void store_totals(Block<tile, Index> const& block, Program const& program,
                                 Totals const& totals, Groups const& groups, unsigned group) {
  Runs const run = block.runs(output);
  unsigned const together = stored_together(tile);
  auto const store_from = [&](auto which, unsigned word) TRANSOM_LAMBDA {
    next_pass();
    Share<Index> const share = share_of(block, run, word / pass_pitch(tile));
    unsigned const first = word % pass_pitch(tile);
    int const bytes = tile.reduction.output_bytes[which];
    auto const place = [&](unsigned step) {
      Uint64 const element = block.locate_row(output, share.row, share.position + first + step).offset;
      return groups.outputs[which] + (group * groups.output_stride + element) * bytes;
    };
    auto const total = [&](unsigned step) { return program.finish(which, totals[which][word + step]); };
    bool is_vector =
        together > 1 && share.whole && reinterpret_cast<Uint64>(place(0)) % (together * bytes) == 0;
    TRANSOM_UNROLL
    for (unsigned step = 1; step < together; ++step) is_vector &= place(step) == place(0) + step * bytes;
    if (is_vector) {
      Vector all{};
      TRANSOM_UNROLL
      for (unsigned step = 0; step < together; ++step)
        insert_word(all, step * bytes, extract_word(total(step), 0, bytes), bytes);
      return store_global(place(0), all, together * bytes);
    }
    TRANSOM_UNROLL
    for (unsigned step = 0; step < together; ++step) {
      next_pass();
      if (tile.reduction.aligned_to != 0 ? share.exists : takes(tile, share, first + step))
        store_global(place(step), total(step), bytes);
    }
  };
  for_each_total<tile>(store_from, together);
}

TRANSOM_INLINE constexpr bool has_groups(Tile const& tile) {
  return tile.reduction.totals + tile.chain.sweeps != 0;
}

template <int... inputs, Tile const& tile, class Index>
TRANSOM_INLINE void prefetch_inputs(Inputs<inputs...> /*list*/,
                                    [[maybe_unused]] Block<tile, Index> const& block) {
  (prefetch_tile<inputs>(block), ...);
}

/// Loads each tile of the block's group in turn, and calls `visit` with the thread's holding.
template <Tile const& tile, class Index, class InputList, int Operands, class Visit>
TRANSOM_INLINE void for_each_tile(ProgramArguments<Operands> const& arguments, unsigned kept, unsigned group,
                                  Carried carried, char* shared, Visit const& visit) {
  Groups const& groups = arguments.groups;
  unsigned const first = group * groups.tiles_per_group;
  unsigned const end = !has_groups(tile) ? 1 : lesser(first + groups.tiles_per_group, groups.reduced_tiles);
  TRANSOM_NO_UNROLL
  for (unsigned reduced = first; reduced < end; ++reduced) {
    Block<tile, Index> const block(arguments.tile, kept + reduced * groups.kept_tiles.divisor);
    if (block.spare) continue;
    Held held[max_passes];
    Holding<tile, Index> const own{block, block.runs(output), held, carried, shared};
    load_inputs(InputList{}, block, own.run, held, shared);
    TRANSOM_IF (tile.reduction.prefetched != 0) {
      unsigned const later =
          has_groups(tile) ? kept + (reduced + 1) * groups.kept_tiles.divisor : kept + groups.lookahead;
      if (has_groups(tile) ? reduced + 1 < end : later < groups.kept_tiles.divisor)
        prefetch_inputs(InputList{}, Block<tile, Index>(arguments.tile, later));
    }
    visit(own);
    TRANSOM_IF (has_groups(tile) && stages_any(tile, 1, tile.operand_count))
      sync_block();  // Shared memory is about to be written again.
  }
}

/// The stages from this one on, where a span is too long to hold, and is the block's group. Each sweep after
/// the first finds it in L2.
template <int stage, Tile const& tile, class Index, class InputList, int Operands, class Program>
TRANSOM_INLINE void sweep_stages(ProgramArguments<Operands> const& arguments, Program const& program,
                                 unsigned kept, Carried carried, char* shared) {
  TRANSOM_IF (stage < tile.chain.stages && tile.chain.sweeps != 0) {
    Totals& totals = carried.totals;
    begin_stage<tile>(program, TRANSOM_CONSTANT(stage), totals);
    for_each_tile<tile, Index, InputList>(
        arguments, kept, 0, carried, shared, [&](Holding<tile, Index> const& own) TRANSOM_LAMBDA {
          Totals more;
          begin_stage<tile>(program, TRANSOM_CONSTANT(stage), more);
          add_terms(InputList{}, own, program, TRANSOM_CONSTANT(stage), more);
          for_each_inner<tile>(
              TRANSOM_CONSTANT(stage), [&](auto which, Exchange const& exchange) TRANSOM_LAMBDA {
                for_each_span<tile>(exchange, [&](unsigned word) {
                  totals[which][word] = program.combine(which, totals[which][word], more[which][word]);
                });
              });
        });
    end_stage(InputList{}, Block<tile, Index>(arguments.tile, kept), program, TRANSOM_CONSTANT(stage),
              carried, shared);
    if constexpr (stage + 1 < max_exchanges)
      sweep_stages<stage + 1, tile, Index, InputList>(arguments, program, kept, carried, shared);
  }
}

/// The program has `run(routine, arguments, results)`, `pack(store, words, count)`, `identity(which)`,
/// `combine(which, a, b)` and `finish(which, total)`.
template <Tile const& tile, class Index, class InputList, int Operands, class Program>
TRANSOM_INLINE void tile_reduce(ProgramArguments<Operands> const& arguments, Program const& program,
                                char* shared) {
  Groups const& groups = arguments.groups;
  unsigned group = has_groups(tile) ? block_index() : 0;
  unsigned const kept = has_groups(tile) ? divmod(group, groups.kept_tiles) : block_index();
  Totals inner;
  Totals broadcasts;
  Totals kept_values;
  Carried const carried{inner, broadcasts, kept_values};

  sweep_stages<0, tile, Index, InputList>(arguments, program, kept, carried, shared);

  Totals totals;
  for_each_total<tile>([&](auto which, unsigned word) { totals[which][word] = program.identity(which); });
  for_each_tile<tile, Index, InputList>(arguments, kept, group, carried, shared,
                                        [&](Holding<tile, Index> const& own) TRANSOM_LAMBDA {
                                          run_stages<0>(InputList{}, own, program);
                                          finish_tile(InputList{}, own, program, totals);
                                        });
  TRANSOM_IF (tile.reduction.totals == 0) return;

  for_each_total<tile>([&](auto which, unsigned word) {
    totals[which][word] =
        reduce_lanes<tile>(program, which, totals[which][word], tile.reduction.kept_threads);
  });
  TRANSOM_IF (reduces_across_warps(tile)) {
    reduce_warps<tile>(program, totals, shared);
  }
  if (!leads(thread_index(tile.threads), tile.reduction.kept_threads)) return;
  store_totals(Block<tile, Index>(arguments.tile, kept), program, totals, groups, group);
}

}  // namespace transom::kernels
