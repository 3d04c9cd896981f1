// Brings all the inputs of a program to the threads that compute it.
//
// An input in another layout than the output's is staged, as for a copy. The others are held in registers
// over the barrier. So the loads of all inputs are in flight together.
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/map/tile_hold.cuh"
#include "gpu/tile/tile_load.cuh"

namespace transom::kernels {

/// Calls `visit` with each number below a count of the plan, as a `TRANSOM_CONSTANT`.
template <int at = 0, class Count, class Visit>
TRANSOM_INLINE void for_each(Count count, Visit const& visit) {
#if defined(TRANSOM_ON_GPU)
  if constexpr (at < count) {
    visit(TRANSOM_CONSTANT(at));
    for_each<at + 1>(count, visit);
  }
#else
  for (int number = 0; number < count; ++number) visit(number);
#endif
}

/// The numbers of all the operands but the output. The emulator lists more than the tile has.
template <int... inputs>
struct Inputs {};

template <Tile const& tile, class Index>
TRANSOM_INLINE void stage_inputs(Inputs<> /*inputs*/, Block<tile, Index> const& /*block*/, char* /*shared*/) {
}

template <int first, int... rest, Tile const& tile, class Index>
TRANSOM_INLINE void stage_inputs(Inputs<first, rest...> /*inputs*/, Block<tile, Index> const& block,
                                 char* shared) {
  auto const others = [&] { stage_inputs(Inputs<rest...>{}, block, shared); };
  TRANSOM_IF (is_staged(tile, first) && is_input(tile, first)) {
    load_tile<first>(block, shared, others);
  } else {
    others();
  }
}

template <Tile const& tile, class Index>
TRANSOM_INLINE Share<Index> share_of(Block<tile, Index> const& block, Runs const& run, int pass) {
  int const along = tile.walks[output].lanes.passes_along;
  return share_of(block, run, pass % along, pass / along);
}

/// `held` has an entry for each pass. All threads call this, as it can end in a barrier.
template <int... inputs, Tile const& tile, class Index>
TRANSOM_INLINE void load_inputs(Inputs<inputs...> list, Block<tile, Index> const& block, Runs const& run,
                                Held* held, char* shared) {
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
    [[maybe_unused]] Share<Index> const share = share_of(block, run, pass);
    (hold<inputs>(block, share, pass, held[pass]), ...);
  }
  stage_inputs(list, block, shared);
  TRANSOM_IF (holds_shifted_input(tile)) {
    TRANSOM_UNROLL
    for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
      [[maybe_unused]] Share<Index> const share = share_of(block, run, pass);
      (realign<inputs>(block, share, pass, held[pass]), ...);
    }
  }
  TRANSOM_IF (tile.reduction.aligned_to != 0) {
    TRANSOM_UNROLL
    for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass) {
      Share<Index> const share = share_of(block, run, pass);
      if (is_live(tile, pass)) (hold_part<inputs>(block, share, held[pass]), ...);
    }
  }
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(tile.walks[output].lanes); ++pass)
    (issue_loads<inputs, tile>(pass, held[pass]), ...);
  TRANSOM_IF (has_staged_input(tile)) sync_block();
}

/// Some consecutive words of one of the output's runs, and where their inputs are.
struct Words {
  unsigned row;
  unsigned position;
  int count;
  int begin;  ///< Those from here to `end` are in the array. The inputs of the rest are arbitrary.
  int end;
  /// Of which they are a thread's share, and so `held`; or `none`. Testing `held` for null would make ROCm 5
  /// keep it in memory.
  int pass;
  Held const* held;
  char const* shared;
};

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void read_input(Block<tile, Index> const& block, Words const& words, Arguments* arguments) {
  Walk const& walk = tile.walks[operand];
  auto const use = [&](int step, Value const& word) { arguments[step][operand - 1] = word; };
  TRANSOM_IF (is_staged(tile, operand) && is_input(tile, operand)) {
    gather<operand>(block, words.shared, words.row, words.position, words.count, use);
  } else TRANSOM_IF (is_input(tile, operand) && goes_by_words(tile, operand)) {
    TRANSOM_UNROLL
    for (int step = 0; step < words.count; ++step) {
      if (is_held(tile, operand) && words.pass != none) {
        int const at = step * walk.word % held_bytes(tile, operand);
        Vector const* const held = words.held[loading_pass(tile, operand, words.pass)][operand];
        use(step, extract_word(held[at / max_vector_bytes], at % max_vector_bytes, walk.word));
      } else TRANSOM_IF (!is_held(tile, operand) || tile.walks[output].access == Access::shifted) {
        use(step, load_global_if(step >= words.begin && step < words.end,
                                 address_of<operand>(block, words.row, words.position, step), walk.word));
      }
    }
  }
}

/// Runs the routine of a stage on each of the words, whose `arguments` get the inputs here. Its quick form
/// has no branch, and says if it has met a rare value that needs the exact one.
template <int... inputs, Tile const& tile, class Index, class Program>
TRANSOM_INLINE void compute_words(Inputs<inputs...> /*inputs*/,
                                  [[maybe_unused]] Block<tile, Index> const& block, Words const& words,
                                  Program const& program, auto stage, Arguments* arguments,
                                  Results* results) {
  (read_input<inputs>(block, words, arguments), ...);
  auto const routine = TRANSOM_CONSTANT(stage == tile.chain.stages ? last_routine : stage_routine(stage));
  bool is_sure = true;
  TRANSOM_UNROLL
  for (int step = 0; step < words.count; ++step)
    is_sure &= program.template run<Form::quick>(routine, arguments[step], results[step]);
  if constexpr (Program::has_two_forms) {
    if (is_sure || words.end <= 0) return;
    TRANSOM_UNROLL
    for (int step = 0; step < words.count; ++step)
      program.template run<Form::exact>(routine, arguments[step], results[step]);
  }
}

/// So many words of a store, whose results come after `first` others.
template <class Program>
TRANSOM_INLINE Vector pack_results(Program const& program, auto store, Results const* results, int first,
                                   int count) {
  Value words[max_vector_bytes];
  TRANSOM_UNROLL
  for (int at = 0; at < count; ++at) words[at] = results[at][first + store];
  return program.pack(store, words, count);
}

}  // namespace transom::kernels
