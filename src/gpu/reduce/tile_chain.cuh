// Reductions that the program goes on with, as a softmax does with a row's maximum and then its sum.
//
// The tile stays in registers, as it came. In each *stage* a thread reduces its own words, and an *exchange*
// finishes the totals: the threads put theirs in shared memory, and then one thread for each span combines
// those, works out all that is the same for the whole span, such as a scale and its reciprocal, and
// broadcasts it. So that arithmetic is done once, and not by every thread that needs it.
#pragma once

#include "gpu/reduce/bits.cuh"

namespace transom::kernels {

/// For each broadcast, a value for each of a thread's words.
using Broadcasts = Value[max_broadcasts][max_thread_words];

TRANSOM_INLINE Exchange const& exchange_of(Tile const& tile, Place const& place) {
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

/// Calls `visit` with each number below one of the chain's counts. Unlike a loop, that gives the compiler
/// each as a constant from the start, which halves its time.
template <Tile const& tile, int Chain::* count, int at = 0, class Visit>
TRANSOM_INLINE void for_each(Visit const& visit) {
#if defined(TRANSOM_ON_GPU)
  if constexpr (at < tile.chain.*count) {
    visit(at);
    for_each<tile, count, at + 1>(visit);
  }
#else
  for (int number = 0; number < tile.chain.*count; ++number) visit(number);
#endif
}

/// Calls `visit(which, its exchange)` for the totals of a stage.
template <Tile const& tile, class Visit>
TRANSOM_INLINE void for_each_inner(int stage, Visit const& visit) {
  for_each<tile, &Chain::total_count>([&](int which) TRANSOM_LAMBDA {
    Exchange const& exchange = exchange_of(tile, tile.chain.totals[which]);
    if (exchange.stage == stage) visit(which, exchange);
  });
}

/// Calls `visit(word)` with a thread's first word in each span that it is in.
template <class Visit>
TRANSOM_INLINE void for_each_span(Exchange const& exchange, Visit const& visit) {
  TRANSOM_UNROLL
  for (int span = 0; span < exchange.count / exchange.owners; ++span)
    visit(scatter_bits(span, exchange.kept_words));
}

/// What a thread has of a tile.
template <Tile const& tile, class Index>
struct Holding {
  Block<tile, Index> const& block;
  Runs run;
  Held* held;
  Broadcasts const& broadcasts;
  char* shared;
};

/// Runs the routine of a stage on a thread's share of a pass. It can use what earlier stages have broadcast.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void compute_share(InputList list, Holding<tile, Index> const& own, Share<Index> const& share,
                                  int pass, Program const& program, int stage, Results* results) {
  Arguments arguments[max_vector_bytes];
  for_each<tile, &Chain::broadcast_count>([&](int which) TRANSOM_LAMBDA {
    Exchange const& exchange = exchange_of(tile, tile.chain.broadcasts[which]);
    if (exchange.stage >= stage) return;
    TRANSOM_UNROLL
    for (int step = 0; step < vector_words(tile); ++step) {
      arguments[step][first_from_chain + which] =
          own.broadcasts[which][(pass * vector_words(tile) + step) & exchange.kept_words];
    }
  });
  int const end = tile.reduction.ragged != 0 ? share.room : share.whole ? vector_words(tile) : 0;
  compute_words(
      list, own.block,
      {share.row, share.position, vector_words(tile), share.skipped, end, pass, own.held, own.shared},
      program, stage == tile.chain.stages ? last_routine : stage_routine(stage), arguments, results);
}

template <Tile const& tile, class Program>
TRANSOM_INLINE void begin_stage(Program const& program, int stage, Totals& totals) {
  for_each_inner<tile>(stage, [&](int which, Exchange const& exchange) TRANSOM_LAMBDA {
    for_each_span(exchange, [&](unsigned word) {
      totals[which][word] = program.identity(tile.reduction.totals + which);
    });
  });
}

/// Adds a tile's terms to a thread's totals.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void add_terms(InputList list, Holding<tile, Index> const& own, Program const& program,
                              int stage, Totals& totals) {
  bool overhangs = false;
  for_each_inner<tile>(
      stage, [&](int /*which*/, Exchange const& exchange) { overhangs |= exchange.overhangs != 0; });
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    if (!is_live(tile, pass)) continue;
    Share<Index> const share = share_of(own.block, own.run, pass);
    // Later stages could not take over what was computed in a branch.
    if (tile.chain.recomputes != 0 && overhangs) {
      if (!takes_any(tile, share)) continue;
      keep_branch();
    }
    Results results[max_vector_bytes];
    compute_share(list, own, share, pass, program, stage, results);
    for_each_inner<tile>(stage, [&](int which, Exchange const& exchange) TRANSOM_LAMBDA {
      accumulate(tile, share, pass, program, tile.reduction.totals + which, exchange.kept_words,
                 exchange.overhangs != 0, results, totals[which]);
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
TRANSOM_INLINE void combine_parts(Program const& program, int which, unsigned span, char* shared) {
  Place const& place = tile.chain.totals[which];
  Exchange const& exchange = exchange_of(tile, place);
  Value queue[2 * max_parts_of_a_span];
  TRANSOM_UNROLL
  for (int at = 0; at < 2 * exchange.parts - 1; ++at) {
    int const pair = 2 * (at - exchange.parts);
    queue[at] = pair < 0 ? load(shared + offset_of(tile, place, span + at * exchange.pitch), place.bytes)
                         : program.combine(tile.reduction.totals + which, queue[pair], queue[pair + 1]);
  }
  store(shared + offset_of(tile, place, span), queue[2 * exchange.parts - 2], place.bytes);
}

TRANSOM_INLINE bool is_clustered(Tile const& tile, Exchange const& exchange) {
  return exchange.crosses != 0 && tile.chain.cluster != 0;
}

/// Every block of a cluster combines the blocks' totals in the same order, and so finds the same.
template <Tile const& tile, class Program>
TRANSOM_INLINE Value finished_total(Program const& program, int which, unsigned span, char const* shared) {
  Place const& place = tile.chain.totals[which];
  int const number = tile.reduction.totals + which;
  char const* const own = shared + offset_of(tile, place, span);
  if (!is_clustered(tile, exchange_of(tile, place))) return program.finish(number, load(own, place.bytes));
  Value total = load(in_block(0, own), place.bytes);
  TRANSOM_UNROLL
  for (int rank = 1; rank < tile.chain.cluster; ++rank)
    total = program.combine(number, total, load(in_block(rank, own), place.bytes));
  return program.finish(number, total);
}

/// Runs an exchange's routine for one span.
template <int... operands, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void finish_span(Inputs<operands...> /*list*/, Block<tile, Index> const& block,
                                Program const& program, int at, unsigned span, char* shared) {
  Chain const& chain = tile.chain;
  Exchange const& exchange = chain.exchanges[at];
  unsigned const word = scatter_bits(span / exchange.owners, exchange.kept_words);
  unsigned const pass = word / vector_words(tile);
  unsigned const along = tile.walks[output].lanes.passes_along;
  Slot const slot =
      slot_of(tile, output, scatter_bits(span, exchange.kept_threads), pass % along, pass / along);
  unsigned const position = slot.access * vector_words(tile) + word % vector_words(tile);
  bool const inside = block.locate_row(output, slot.row).inside &&
                      (tile.reduction.aligned_to != 0 || int(position) < block.runs(output).end);

  Arguments arguments;
  auto const load_input = [&](int operand, char const* address) {
    if (has_bit(exchange.operands, operand) && is_input(tile, operand))
      arguments[operand - 1] = load_global_if(inside, address, tile.walks[operand].word);
  };
  (load_input(operands, address_of<operands>(block, slot.row, position, 0)), ...);
  for_each<tile, &Chain::total_count>([&](int which) TRANSOM_LAMBDA {
    Exchange const& source = exchange_of(tile, chain.totals[which]);
    if (source.spans == exchange.spans && source.stage <= exchange.stage)
      arguments[first_from_chain + which] = finished_total<tile>(program, which, span, shared);
  });

  Results results;
  program.template run<Form::exact>(span_routine(at), arguments, results);

  TRANSOM_UNROLL
  for (int which = 0; which < chain.broadcast_count; ++which) {
    Place const& place = chain.broadcasts[which];
    if (place.exchange == at) store(shared + offset_of(tile, place, span), results[which], place.bytes);
  }
  bool const writes =
      inside && (!is_clustered(tile, exchange) || block_index() % greater(chain.cluster, 1) == 0);
  auto const store_result = [&](int operand, char const* address) {
    if (!has_bit(exchange.operands, operand) || !is_store(tile, operand)) return;
    store_global_if(writes, const_cast<char*>(address),
                    pack_results(program, operand - first_store(tile), &results, max_broadcasts, 1),
                    tile.walks[operand].word);
  };
  (store_result(operands, address_of<operands>(block, slot.row, position, 0)), ...);
}

/// All the exchanges of a stage. `block` is the first tile of their spans, or the cluster's own.
template <class InputList, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void end_stage(InputList list, Block<tile, Index> const& block, Program const& program,
                              int stage, Totals const& totals, Broadcasts& broadcasts, char* shared) {
  Chain const& chain = tile.chain;
  unsigned const thread = thread_index(tile.threads);
  for_each_inner<tile>(stage, [&](int which, Exchange const& exchange) TRANSOM_LAMBDA {
    Place const& place = chain.totals[which];
    unsigned const part =
        gather_bits(thread, (tile.threads - 1) & ~exchange.kept_threads & ~exchange.shuffled);
    for_each_span(exchange, [&](unsigned word) TRANSOM_LAMBDA {
      store_shared_if(
          (thread & exchange.shuffled) == 0, shared,
          offset_of(tile, place, part * exchange.pitch + span_of(tile, exchange, word)),
          reduce_lanes<tile>(program, tile.reduction.totals + which, totals[which][word], ~exchange.shuffled),
          place.bytes);
    });
  });
  sync_block();

  bool clustered = false;
  for_each_inner<tile>(stage, [&](int which, Exchange const& exchange) TRANSOM_LAMBDA {
    clustered |= is_clustered(tile, exchange);
    for_own_spans<tile>(
        exchange, [&](unsigned span) TRANSOM_LAMBDA { combine_parts<tile>(program, which, span, shared); });
  });
  if (clustered) sync_cluster();
  for_each<tile, &Chain::exchange_count>([&](int at) TRANSOM_LAMBDA {
    if (chain.exchanges[at].stage != stage) return;
    for_own_spans<tile>(chain.exchanges[at], [&](unsigned span) TRANSOM_LAMBDA {
      finish_span(list, block, program, at, span, shared);
    });
  });
  // No block may end while another can still read its shared memory.
  chain.cluster != 0 && stage == chain.stages - 1 ? sync_cluster() : sync_block();

  for_each<tile, &Chain::broadcast_count>([&](int which) TRANSOM_LAMBDA {
    Place const& place = chain.broadcasts[which];
    Exchange const& exchange = exchange_of(tile, place);
    if (exchange.stage != stage) return;
    for_each_span(exchange, [&](unsigned word) {
      broadcasts[which][word] =
          load(shared + offset_of(tile, place, span_of(tile, exchange, word)), place.bytes);
    });
  });
}

}  // namespace transom::kernels
