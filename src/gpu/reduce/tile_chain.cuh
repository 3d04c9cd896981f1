// Reductions that the program goes on with, as a softmax does with a row's maximum and then its sum.
//
// The tile stays in registers, as it came. In each *stage* a thread reduces its own words, and an *exchange*
// finishes the totals: the threads put theirs in shared memory, and then one thread for each span combines
// those, works out all that is the same for the whole span, such as a scale and its reciprocal, and
// broadcasts it. So that arithmetic is done once, and not by every thread that needs it. A thread that has
// whole spans does all that by itself.
#pragma once

#include "gpu/reduce/bits.cuh"

namespace transom::kernels {

/// What a thread takes from one stage to the next, by the numbers of its words. The first word that it has of
/// a span stands for that. As one object, these would take the compiler longer to put in registers.
struct Carried {
  Totals& totals;
  Totals& broadcasts;
  Totals& kept;
};

TRANSOM_INLINE constexpr Exchange const& exchange_of(Tile const& tile, Place const& place) {
  return tile.chain.exchanges[place.exchange];
}

/// Where item `number` of an array is, from the start of shared memory.
TRANSOM_INLINE int offset_of(Tile const& tile, Place const& place, unsigned number) {
  return tile.shared_bytes - tile.chain.shared_bytes + place.offset + static_cast<int>(number) * place.bytes;
}

/// The span that one of this thread's words is in. Neighbouring lanes have neighbouring ones, or the same.
TRANSOM_INLINE unsigned span_of(Tile const& tile, Exchange const& exchange, unsigned word) {
  return gather_bits(thread_index(tile.threads), exchange.kept_threads) +
         gather_bits(word, exchange.kept_words) * exchange.owners;
}

/// An inner total's number among all the program's.
template <Tile const& tile>
TRANSOM_INLINE auto among_all(auto which) {
  return TRANSOM_CONSTANT(tile.reduction.totals + which);
}

/// Calls `visit(which, its exchange)` for the totals of a stage.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_inner(auto stage, Visit const& visit) {
  for_each(TRANSOM_CONSTANT(tile.chain.total_count), [&](auto which) TRANSOM_LAMBDA {
    TRANSOM_IF (exchange_of(tile, tile.chain.totals[which]).stage == TRANSOM_VALUE(stage))
      visit(which, exchange_of(tile, tile.chain.totals[which]));
  });
}

/// Calls `visit(word)` with a thread's first word in each span that it is in.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_span(Exchange const& exchange, Visit const& visit) {
  TRANSOM_UNROLL
  for (int span = 0; span < exchange.count / exchange.owners; ++span) {
    unsigned const word = scatter_bits(span, exchange.kept_words);
    if (is_a_word(tile, word)) visit(word);
  }
}

/// What a thread has of a tile.
template <Tile const& tile, class Index>
struct Holding {
  Block<tile, Index> const& block;
  Runs run;
  Held* held;
  Carried carried;
  char* shared;
};

/// Runs the routine of a stage on a thread's share of a pass. It can use what earlier stages have left.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void compute_share(InputList list, Holding<tile, Index> const& own, Share<Index> const& share,
                                  int pass, Program const& program, auto stage, Results* results) {
  Arguments arguments[max_vector_bytes];
  for_each(TRANSOM_CONSTANT(tile.chain.broadcast_count), [&](auto which) TRANSOM_LAMBDA {
    Exchange const& exchange = exchange_of(tile, tile.chain.broadcasts[which]);
    if (exchange.stage >= stage) return;
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); ++step) {
      arguments[step][first_from_chain + which] =
          own.carried.broadcasts[which][(pass * pass_pitch(tile) + step) & exchange.kept_words];
    }
  });
  for_each(TRANSOM_CONSTANT(tile.chain.kept_count), [&](auto which) TRANSOM_LAMBDA {
    if (tile.chain.kept_stage[which] >= stage) return;
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); ++step)
      arguments[step][first_kept + which] = own.carried.kept[which][pass * pass_pitch(tile) + step];
  });
  int const end = tile.reduction.ragged != 0 ? share.room : share.whole ? vector_words(tile) : 0;
  compute_words(
      list, own.block,
      {share.row, share.position, vector_words(tile), share.skipped, end, pass, own.held, own.shared},
      program, stage, arguments, results);
  for_each(TRANSOM_CONSTANT(tile.chain.kept_count), [&](auto which) TRANSOM_LAMBDA {
    if (tile.chain.kept_stage[which] != stage) return;
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); ++step)
      own.carried.kept[which][pass * pass_pitch(tile) + step] = results[step][max_totals + which];
  });
}

template <Tile const& tile, class Program>
TRANSOM_INLINE void begin_stage(Program const& program, auto stage, Totals& totals) {
  for_each_inner<tile>(stage, [&](auto which, Exchange const& exchange) TRANSOM_LAMBDA {
    for_each_span<tile>(
        exchange, [&](unsigned word) { totals[which][word] = program.identity(among_all<tile>(which)); });
  });
}

/// Adds a tile's terms to a thread's totals.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void add_terms(InputList list, Holding<tile, Index> const& own, Program const& program,
                              auto stage, Totals& totals) {
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    if (!is_live(tile, pass)) continue;
    Share<Index> const share = share_of(own.block, own.run, pass);
    bool const is_cut = has_bit(tile.chain.cut_passes, pass);
    // With a branch in the first stage, the assembler would put that pass's loads off.
    bool const branches = is_cut && stage != 0;
    if (branches) {
      if (!takes_any(tile, share)) continue;
      keep_branch();
    }
    Results results[max_vector_bytes];
    compute_share(list, own, share, pass, program, stage, results);
    for_each_inner<tile>(stage, [&](auto which, Exchange const& exchange) TRANSOM_LAMBDA {
      accumulate(tile, share, pass, program, among_all<tile>(which), exchange.kept_words,
                 is_cut && (!branches || tile.reduction.ragged != 0) && exchange.overhangs != 0, results,
                 totals[which]);
    });
  }
}

/// Calls `visit(span)` for those of an exchange's spans that this thread finishes.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_own_spans(Exchange const& exchange, Visit const& visit) {
  unsigned const first = (thread_index(tile.threads) - exchange.first_thread) % tile.threads;
  TRANSOM_NO_UNROLL
  for (int round = 0; round < exchange.count; round += tile.threads) {
    next_pass();
    if (first < unsigned(exchange.count)) visit(round + first);
  }
}

/// Leaves the block's total of a span in the place of its first part.
template <Tile const& tile, class Program>
TRANSOM_INLINE void combine_parts(Program const& program, auto which, unsigned span, char* shared) {
  Place const& place = tile.chain.totals[which];
  Exchange const& exchange = exchange_of(tile, place);
  Value queue[2 * max_parts_of_a_span];
  TRANSOM_UNROLL
  for (int at = 0; at < 2 * exchange.parts - 1; ++at) {
    int const pair = 2 * (at - exchange.parts);
    queue[at] = pair < 0 ? load(shared + offset_of(tile, place, span + at * exchange.pitch), place.bytes)
                         : program.combine(among_all<tile>(which), queue[pair], queue[pair + 1]);
  }
  store(shared + offset_of(tile, place, span), queue[2 * exchange.parts - 2], place.bytes);
}

TRANSOM_INLINE bool is_clustered(Tile const& tile, Exchange const& exchange) {
  return exchange.crosses != 0 && tile.chain.cluster != 0;
}

/// Every block of a cluster combines the blocks' totals in the same order, and so finds the same.
template <Tile const& tile, class Program>
TRANSOM_INLINE Value finished_total(Program const& program, auto which, unsigned span, char const* shared) {
  Place const& place = tile.chain.totals[which];
  auto const number = among_all<tile>(which);
  char const* const own = shared + offset_of(tile, place, span);
  if (!is_clustered(tile, exchange_of(tile, place))) return program.finish(number, load(own, place.bytes));
  Value total = load(in_block(0, own), place.bytes);
  TRANSOM_UNROLL
  for (int rank = 1; rank < tile.chain.cluster; ++rank)
    total = program.combine(number, total, load(in_block(rank, own), place.bytes));
  return program.finish(number, total);
}

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void load_for_span(Block<tile, Index> const& block, auto at, bool inside, unsigned row,
                                  unsigned position, Arguments& arguments) {
  TRANSOM_IF (has_bit(tile.chain.exchanges[at].operands, operand) && is_input(tile, operand)) {
    arguments[operand - 1] =
        load_global_if(inside, address_of<operand>(block, row, position, 0), tile.walks[operand].word);
  }
}

template <int operand, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void store_for_span(Block<tile, Index> const& block, auto at, bool writes, unsigned row,
                                   unsigned position, Program const& program, Results const& results) {
  TRANSOM_IF (has_bit(tile.chain.exchanges[at].operands, operand) && is_store(tile, operand)) {
    store_global_if(
        writes, const_cast<char*>(address_of<operand>(block, row, position, 0)),
        pack_results(program, TRANSOM_CONSTANT(operand - first_store(tile)), &results, max_broadcasts, 1),
        tile.walks[operand].word);
  }
}

/// Runs an exchange's routine for the span of one thread's word. `total(which)` gives those of the span, and
/// `broadcast(which, value)` takes what its words need.
template <int... operands, Tile const& tile, class Index, class Program, class Total, class Broadcast>
TRANSOM_INLINE void finish_span(Inputs<operands...> /*list*/, Block<tile, Index> const& block,
                                Program const& program, auto at, unsigned thread, unsigned word,
                                Total const& total, Broadcast const& broadcast) {
  Chain const& chain = tile.chain;
  Exchange const& exchange = chain.exchanges[at];
  unsigned const pass = word / pass_pitch(tile);
  unsigned const along = tile.walks[output].lanes.passes_along;
  Slot const slot = slot_of(tile, output, thread, pass % along, pass / along);
  unsigned const position = position_of(tile, slot.access) + word % pass_pitch(tile);
  bool const inside = block.locate_row(output, slot.row).inside && is_a_word(tile, word) &&
                      (tile.reduction.aligned_to != 0 || int(position) < block.runs(output).end);

  Arguments arguments;
  (load_for_span<operands>(block, at, inside, slot.row, position, arguments), ...);
  for_each(TRANSOM_CONSTANT(tile.chain.total_count), [&](auto which) TRANSOM_LAMBDA {
    Exchange const& source = exchange_of(tile, chain.totals[which]);
    if (source.spans == exchange.spans && source.stage <= exchange.stage)
      arguments[first_from_chain + which] = total(which);
  });

  Results results;
  program.template run<Form::exact>(TRANSOM_CONSTANT(span_routine(at)), arguments, results);

  TRANSOM_UNROLL
  for (auto which = 0; which < chain.broadcast_count; ++which) {
    if (chain.broadcasts[which].exchange == at) broadcast(which, results[which]);
  }
  bool const writes =
      inside && (!is_clustered(tile, exchange) || block_index() % greater(chain.cluster, 1) == 0);
  (store_for_span<operands>(block, at, writes, slot.row, position, program, results), ...);
}

/// Calls `visit(its number, exchange)` for those of a stage that are private, or for those that are not.
template <Tile const& tile, int is_private, class Visit>
TRANSOM_INLINE void for_each_exchange(auto stage, Visit const& visit) {
  for_each(TRANSOM_CONSTANT(tile.chain.exchange_count), [&](auto at) TRANSOM_LAMBDA {
    TRANSOM_IF (tile.chain.exchanges[at].stage == TRANSOM_VALUE(stage) &&
                tile.chain.exchanges[at].is_private == is_private)
      visit(at, tile.chain.exchanges[at]);
  });
}

/// Takes the threads' totals to shared memory, and combines them there.
template <Tile const& tile, class Program>
TRANSOM_INLINE void gather_totals(Program const& program, auto stage, Totals const& totals, char* shared) {
  unsigned const thread = thread_index(tile.threads);
  for_each_inner<tile>(stage, [&](auto which, Exchange const& exchange) TRANSOM_LAMBDA {
    if (exchange.is_private != 0) return;
    Place const& place = tile.chain.totals[which];
    unsigned const part =
        gather_bits(thread, (tile.threads - 1) & ~exchange.kept_threads & ~exchange.shuffled);
    for_each_span<tile>(exchange, [&](unsigned word) TRANSOM_LAMBDA {
      store_shared_if(
          (thread & exchange.shuffled) == 0, shared,
          offset_of(tile, place, part * exchange.pitch + span_of(tile, exchange, word)),
          reduce_lanes<tile>(program, among_all<tile>(which), totals[which][word], ~exchange.shuffled),
          place.bytes);
    });
  });
  sync_block();

  bool clustered = false;
  for_each_inner<tile>(stage, [&](auto which, Exchange const& exchange) TRANSOM_LAMBDA {
    if (exchange.is_private != 0) return;
    clustered |= is_clustered(tile, exchange);
    for_own_spans<tile>(
        exchange, [&](unsigned span) TRANSOM_LAMBDA { combine_parts<tile>(program, which, span, shared); });
  });
  if (clustered) sync_cluster();
}

/// All the exchanges of a stage. `block` is the first tile of their spans, or the cluster's own.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void end_stage(InputList list, Block<tile, Index> const& block, Program const& program,
                              auto stage, Carried carried, char* shared) {
  Chain const& chain = tile.chain;
  for_each_exchange<tile, 1>(stage, [&](auto at, Exchange const& exchange) TRANSOM_LAMBDA {
    for_each_span<tile>(exchange, [&](unsigned word) TRANSOM_LAMBDA {
      finish_span(
          list, block, program, at, thread_index(tile.threads), word,
          [&](auto which) { return program.finish(among_all<tile>(which), carried.totals[which][word]); },
          [&](auto which, Value const& value) { carried.broadcasts[which][word] = value; });
    });
  });
  // No block may end while another can still read its shared memory.
  bool const ends_cluster = chain.cluster != 0 && stage == chain.stages - 1;
  bool meets = ends_cluster;
  for_each_exchange<tile, 0>(stage, [&](int /*at*/, Exchange const& /*exchange*/) { meets = true; });
  if (!meets) return;

  gather_totals<tile>(program, stage, carried.totals, shared);
  for_each_exchange<tile, 0>(stage, [&](auto at, Exchange const& exchange) TRANSOM_LAMBDA {
    for_own_spans<tile>(exchange, [&](unsigned span) TRANSOM_LAMBDA {
      finish_span(
          list, block, program, at, scatter_bits(span, exchange.kept_threads),
          scatter_bits(span / exchange.owners, exchange.kept_words),
          [&](auto which) TRANSOM_LAMBDA { return finished_total<tile>(program, which, span, shared); },
          [&](auto which, Value const& value) {
            store(shared + offset_of(tile, chain.broadcasts[which], span), value,
                  chain.broadcasts[which].bytes);
          });
    });
  });
  ends_cluster ? sync_cluster() : sync_block();

  for_each(TRANSOM_CONSTANT(tile.chain.broadcast_count), [&](auto which) TRANSOM_LAMBDA {
    Place const& place = chain.broadcasts[which];
    Exchange const& exchange = exchange_of(tile, place);
    if (exchange.stage != stage || exchange.is_private != 0) return;
    for_each_span<tile>(exchange, [&](unsigned word) {
      carried.broadcasts[which][word] =
          load(shared + offset_of(tile, place, span_of(tile, exchange, word)), place.bytes);
    });
  });
}

}  // namespace transom::kernels
