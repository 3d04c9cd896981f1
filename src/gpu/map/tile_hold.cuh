// Loads an input that is in the output's layout, and so skips shared memory. Each thread loads its own words,
// where it can in wide accesses that it *holds* in registers until all its other loads have been issued.
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/tile/tile_store.cuh"

namespace transom::kernels {

/// A thread's words of one pass, by operand. They can be more than one access.
using Held = Vector[max_tile_operands][max_held_bytes / max_vector_bytes];

/// Single words are loaded where they are used, unless they serve several passes.
TRANSOM_INLINE constexpr bool is_held(Tile const& tile, int operand) {
  return is_input(tile, operand) && !is_staged(tile, operand) && goes_by_words(tile, operand) &&
         (tile.walks[operand].access != Access::words || tile.walks[operand].idle_passes != 0);
}

/// In one pass. A repeated word is held once.
TRANSOM_INLINE int held_bytes(Tile const& tile, int operand) {
  return tile.walks[operand].word * (tile.walks[operand].feed == Feed::repeated ? 1 : vector_words(tile));
}

/// The pass whose load serves this one too.
TRANSOM_INLINE int loading_pass(Tile const& tile, int operand, int pass) {
  return pass & ~tile.walks[operand].idle_passes;
}

TRANSOM_INLINE bool loads_in(Tile const& tile, int operand, int pass) {
  return is_live(tile, pass) && loading_pass(tile, operand, pass) == pass;
}

TRANSOM_INLINE constexpr bool holds_shifted_input(Tile const& tile) {
  bool any = false;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    any |= is_held(tile, operand) && tile.walks[operand].access == Access::shifted;
  }
  return any;
}

/// Of the word at `position`.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE Index offset_of(Block<tile, Index> const& block, unsigned row, unsigned position) {
  Walk const& walk = tile.walks[operand];
  auto const byte = static_cast<int>(position * walk.word);  // A row that has moved back starts below 0.
  return block.locate_row(operand, row, walk.feed == Feed::scattered ? position : 0).offset +
         (walk.feed == Feed::consecutive ? byte : 0);
}

/// Of the word `step` after `position`.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE char const* address_of(Block<tile, Index> const& block, unsigned row, unsigned position,
                                      int step) {
  Walk const& walk = tile.walks[operand];
  char const* const base = block.operands[operand].base;
  if (walk.feed == Feed::scattered) position += step;
  // A shifted input or a row that has moved back can start before the base, and there the offset has wrapped.
  int const below = tile.reduction.aligned_to != 0 ? max_held_bytes : walk.access == Access::shifted ? 4 : 0;
  return base - below + (offset_of<operand>(block, row, position) + below) +
         (walk.feed == Feed::consecutive ? step * walk.word : 0);
}

template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void hold_words(Block<tile, Index> const& block, Share<Index> const& share, Held& held) {
  int const word = tile.walks[operand].word;
  TRANSOM_UNROLL
  for (int step = 0; step < vector_words(tile); ++step) {
    Vector& vector = held[operand][step * word / max_vector_bytes];
    if (step * word % max_vector_bytes == 0) vector = {};
    insert_word(vector, step * word % max_vector_bytes,
                load_global_if(takes(tile, share, step),
                               address_of<operand>(block, share.row, share.position, step), word),
                word);
  }
}

/// Whether a share is loaded in vectors. Where rows have moved back, their ends take some words of their
/// neighbours, unless that would leave the array.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE bool loads_whole(Block<tile, Index> const& block, Share<Index> const& share) {
  Walk const& walk = tile.walks[operand];
  TRANSOM_IF (tile.reduction.aligned_to == 0) {
    return takes_any(tile, share);
    // NOLINTNEXTLINE(readability-else-after-return): the rest must not be compiled.
  } else TRANSOM_IF (tile.walks[operand].feed != Feed::consecutive ||
                     tile.walks[operand].access != Access::aligned) {
    return walk.feed == Feed::consecutive ? share.whole : share.exists;
  } else {
    // An offset before the array has wrapped, and so counts as far.
    return takes_any(tile, share) && offset_of<operand>(block, share.row, share.position) <=
                                         static_cast<Index>(block.operands[operand].last_load);
  }
}

/// Narrow words that start at any address are loaded as the aligned 4-byte units that cover them. Loading
/// them one by one would cost up to three times as many accesses.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void hold(Block<tile, Index> const& block, Share<Index> const& share, int pass, Held& held) {
  TRANSOM_IF (is_held(tile, operand)) {
    if (!loads_in(tile, operand, pass)) return;
    int const bytes = tile.walks[operand].access_bytes;
    bool const wanted = loads_whole<operand>(block, share);
    TRANSOM_IF (tile.walks[operand].access == Access::shifted) {
      TileOperand const& array = block.operands[operand];
      Index const start = wanted ? offset_of<operand>(block, share.row, share.position) / 4 * 4 : 0;
      char const* const from = array.base + lesser(start, static_cast<Index>(array.last_load));
      TRANSOM_UNROLL
      for (int at = 0; at <= bytes; at += 4) {
        held[operand][at / max_vector_bytes].unit[at / 4 % 4] = load_global(from + at, 4).unit[0];
      }
    } else TRANSOM_IF (tile.walks[operand].access == Access::words) {
      hold_words<operand>(block, share, held);
    } else {
      char const* const from = address_of<operand>(block, share.row, share.position, 0);
      TRANSOM_UNROLL
      for (int at = 0; at < bytes; at += max_vector_bytes) {
        held[operand][at / max_vector_bytes] =
            load_global_if(wanted, from + at, lesser(bytes, +max_vector_bytes));
      }
    }
  }
}

/// For a kernel whose stores or branches come between the uses of what it holds.
template <int operand, Tile const& tile>
TRANSOM_INLINE void issue_loads(int pass, Held const& held) {
  TRANSOM_IF (is_held(tile, operand) && tile.walks[operand].access != Access::words &&
              does_several_things(tile)) {
    if (!loads_in(tile, operand, pass)) return;
    issue_load(held[operand][0], tile.walks[operand].access_bytes);
    issue_load(held[operand][1], tile.walks[operand].access_bytes - max_vector_bytes);
  }
}

/// After this, the compiler works out again whatever it needs from the input.
template <int operand, Tile const& tile>
TRANSOM_INLINE void forget(int pass, Held& held) {
  TRANSOM_IF (is_held(tile, operand)) {
    if (!loads_in(tile, operand, pass)) return;
    TRANSOM_UNROLL
    for (int at = 0; at < held_bytes(tile, operand); at += 4)
      disguise(held[operand][at / max_vector_bytes].unit[at / 4 % 4]);
  }
}

/// A loop, since it is rare and should be short.
TRANSOM_INLINE Vector load_bytes(char const* from, int count) {
  Vector value{};
  TRANSOM_NO_UNROLL
  for (int at = count - 1; at >= 0; --at) {
    TRANSOM_UNROLL
    for (int unit = 3; unit > 0; --unit) {
      value.unit[unit] = funnel_shift(value.unit[unit - 1], value.unit[unit], 24);
    }
    value.unit[0] = value.unit[0] << 8 | load_global(from + at, 1).unit[0];
  }
  return value;
}

/// Undoes a shifted input's shift. At the array's two ends its units would have reached outside, so there
/// `hold` loaded others, and the words are loaded now.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void realign(Block<tile, Index> const& block, Share<Index> const& share, int pass,
                            Held& held) {
  TRANSOM_IF (is_held(tile, operand) && tile.walks[operand].access == Access::shifted) {
    if (!loads_in(tile, operand, pass)) return;
    Walk const& walk = tile.walks[operand];
    Index const offset = offset_of<operand>(block, share.row, share.position);
    Vector* const units = held[operand];
    TRANSOM_UNROLL
    for (int at = 0; at * 4 < walk.access_bytes; ++at) {
      units[0].unit[at] =
          funnel_shift(units[0].unit[at], units[(at + 1) / 4].unit[(at + 1) % 4], offset % 4 * 8);
    }
    if (loads_whole<operand>(block, share) &&
        offset / 4 * 4 > static_cast<Index>(block.operands[operand].last_load)) {
      units[0] = load_bytes(address_of<operand>(block, share.row, share.position, 0),
                            lesser(share.room * walk.word, walk.access_bytes));
    }
  }
}

/// What `hold` has left out of rows that have moved back.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void hold_part(Block<tile, Index> const& block, Share<Index> const& share, Held& held) {
  TRANSOM_IF (is_held(tile, operand) && tile.walks[operand].feed == Feed::consecutive) {
    if (takes_any(tile, share) && !loads_whole<operand>(block, share))
      hold_words<operand>(block, share, held);
  }
}

/// Asks L2 for a tile that will be loaded soon, a cache line to a thread.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void prefetch_tile(Block<tile, Index> const& block) {
  TRANSOM_IF (has_bit(tile.reduction.prefetched, operand)) {
    Walk const& walk = tile.walks[output];
    int const line_words = line_bytes / tile.walks[operand].word;
    int const lines = divide_up(walk.run_bytes, line_words);
    int const end = block.runs(output).end;
    TRANSOM_UNROLL
    for (int first = 0; first < walk.rows * lines; first += tile.threads) {
      unsigned const number = first + thread_index(tile.threads);
      int const position = static_cast<int>(number % lines) * line_words;
      if (number < unsigned(walk.rows * lines) && block.locate_row(output, number / lines).inside &&
          position < end)
        prefetch(address_of<operand>(block, number / lines, position, 0));
    }
  }
}

}  // namespace transom::kernels
