// What the kernels that compute are told, besides their tile. A *program* is an expression's arithmetic, as
// a class that is generated for the GPU and interpreted for the emulator.
#pragma once

#include "gpu/tile/tile_map.cuh"
#include "math/value.hpp"

namespace transom::kernels {

using namespace math;

inline constexpr int max_scalars = 16;

/// The terms of the totals, and then the words of the stores, or what a stage keeps for later ones.
inline constexpr int max_results = max_totals + max_tile_operands - 1;

/// The inputs, and then values from a chain: its broadcasts for a word, or its totals for a span. Last come
/// those that a word has kept.
inline constexpr int first_from_chain = max_tile_operands - 1;
inline constexpr int first_kept = first_from_chain + max_totals;
inline constexpr int max_arguments = first_kept + max_kept;

using Arguments = Value[max_arguments];
using Results = Value[max_results];

// A program is one or more *routines*. With no chain it has only the first.

enum class Form { quick, exact };

/// Gives the terms of the launch's totals, and the words of its stores.
inline constexpr int last_routine = 0;
/// Gives the terms of a stage's totals.
TRANSOM_INLINE constexpr int stage_routine(int stage) { return 1 + stage; }
/// Runs once for each span. It gives the broadcasts, and then the words of the stores.
TRANSOM_INLINE constexpr int span_routine(int exchange) { return 1 + max_exchanges + exchange; }

static_assert(max_broadcasts == max_totals && max_totals + max_kept <= max_results);

/// A thread's or a warp's total is one part.
inline constexpr int max_parts_of_a_span = 32;

/// The most of one operand that a thread takes in one pass.
inline constexpr int max_held_bytes = 64;

/// The most words that one thread computes for one tile.
inline constexpr int max_thread_words = 64;

TRANSOM_INLINE unsigned thread_words(Tile const& tile) {
  return pass_count(tile.walks[output].lanes) * vector_words(tile);
}

/// From the number of one pass's first word to that of the next one's. It is a power of two, so that a
/// word's number is a string of bits.
TRANSOM_INLINE unsigned pass_pitch(Tile const& tile) {
  int const words = vector_words(tile);
  return words <= 2 ? words : words <= 4 ? 4 : words <= 8 ? 8 : 16;
}

/// One more than the highest.
TRANSOM_INLINE unsigned word_numbers(Tile const& tile) {
  return pass_count(tile.walks[output].lanes) * pass_pitch(tile);
}

TRANSOM_INLINE bool is_a_word(Tile const& tile, unsigned number) {
  return number % pass_pitch(tile) < unsigned(vector_words(tile));
}

/// How many of a thread's passes down give narrow words that are neighbours in a store, up to four bytes.
TRANSOM_INLINE int stacked_words(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  Walk const& dealt = tile.walks[output];
  int rows = 1;
  TRANSOM_UNROLL
  for (int at = 1; at < tile.rank; ++at) {
    int const extent = tile.edges[dealt.order[at]].extent;
    if (walk.run_rank > 0 && dealt.order[at] == walk.order[0] && rows == dealt.lanes.stacked)
      return lesser(lesser(extent, dealt.lanes.passes_down), greater(4 / walk.word, 1));
    rows *= extent;
  }
  return 1;
}

/// Whether a reduction combines the totals of threads that no shuffle connects.
TRANSOM_INLINE constexpr bool reduces_across_warps(Tile const& tile) {
  return ((tile.threads - 1) & ~tile.reduction.kept_threads) >= unsigned(tile.warp_size);
}

/// Of one accumulator of each reduction.
TRANSOM_INLINE constexpr int accumulator_bytes(Tile const& tile) {
  int bytes = 0;
  for (int which = 0; which < tile.reduction.totals; ++which)
    bytes += tile.reduction.accumulator_bytes[which];
  return bytes;
}

/// A reduction numbers its tiles with the kept digits lowest. Those that differ only in the reduced digits
/// are cut into *groups*, and a block reduces one group.
struct Groups {
  FastDivmod kept_tiles;
  unsigned reduced_tiles;
  unsigned tiles_per_group;
  unsigned lookahead;    ///< With one tile to a block, it prefetches that of the block so far ahead.
  Uint64 output_stride;  ///< From one group's results to the next one's.
  /// Where each reduction's results go. They lie alike, so the tile's output counts elements and has no base.
  char* outputs[max_totals];
};

template <int Operands = max_tile_operands>
struct ProgramArguments {
  Value scalars[max_scalars];
  Groups groups;
  TileArguments<Operands> tile;
};

struct IndicesArguments {
  char* out;
  unsigned count;
};

inline constexpr unsigned indices_threads = 256;

static_assert(sizeof(ProgramArguments<>) <= 4096, "the most that every GPU passes to a kernel");

}  // namespace transom::kernels
