// Loads an input that is in the output's layout, and so skips shared memory. Each thread loads its own words,
// where it can in wide accesses that it *holds* in registers until all its other loads have been issued.
#pragma once

#include "gpu/tile/tile_store.cuh"

namespace transom::kernels {

/// A thread's words of one pass, by operand. An input can be twice as wide as a vector of the output.
using Held = Vector[max_tile_operands][2];

TRANSOM_INLINE constexpr bool is_held(Tile const& tile, int operand) {
  return is_input(tile, operand) && !is_staged(tile, operand) && tile.walks[operand].access != Access::words;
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
  if (walk.feed == Feed::scattered) return block.locate_row(operand, row, position).offset;
  return block.locate_row(operand, row).offset + (walk.feed == Feed::consecutive ? position * walk.word : 0);
}

/// Of the word `step` after `position`.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE char const* address_of(Block<tile, Index> const& block, unsigned row, unsigned position,
                                      int step) {
  Walk const& walk = tile.walks[operand];
  char const* const base = block.operands[operand].base;
  if (walk.feed == Feed::scattered) return base + offset_of<operand>(block, row, position + step);
  // A shifted input can start before its base, and there the offset has wrapped.
  int const below = walk.access == Access::shifted ? 4 : 0;
  return base - below + (offset_of<operand>(block, row, position) + below) +
         (walk.feed == Feed::consecutive ? step * walk.word : 0);
}

/// Narrow words that start at any address are loaded as the aligned 4-byte units that cover them. Loading
/// them one by one would cost up to three times as many accesses.
template <int operand, Tile const& tile, class Index>
TRANSOM_INLINE void hold(Block<tile, Index> const& block, Share<Index> const& share, Held& held) {
  TRANSOM_IF (is_held(tile, operand)) {
    int const bytes = tile.walks[operand].access_bytes;
    bool const wanted = takes(tile, share, 0);
    TRANSOM_IF (tile.walks[operand].access == Access::shifted) {
      TileOperand const& array = block.operands[operand];
      Index const start = wanted ? offset_of<operand>(block, share.row, share.position) / 4 * 4 : 0;
      char const* const from = array.base + lesser(start, static_cast<Index>(array.last_load));
      TRANSOM_UNROLL
      for (int at = 0; at <= bytes; at += 4) {
        held[operand][at / max_vector_bytes].unit[at / 4 % 4] = load_global(from + at, 4).unit[0];
      }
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

/// For a kernel whose stores come between the uses of what it holds.
template <int operand, Tile const& tile>
TRANSOM_INLINE void issue_loads(Held const& held) {
  TRANSOM_IF (is_held(tile, operand) && tile.stores != 0) {
    issue_load(held[operand][0], tile.walks[operand].access_bytes);
    issue_load(held[operand][1], tile.walks[operand].access_bytes - max_vector_bytes);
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
TRANSOM_INLINE void realign(Block<tile, Index> const& block, Share<Index> const& share, Held& held) {
  TRANSOM_IF (is_held(tile, operand) && tile.walks[operand].access == Access::shifted) {
    Walk const& walk = tile.walks[operand];
    Index const offset = offset_of<operand>(block, share.row, share.position);
    Vector* const units = held[operand];
    TRANSOM_UNROLL
    for (int at = 0; at * 4 < walk.access_bytes; ++at) {
      units[0].unit[at] =
          funnel_shift(units[0].unit[at], units[(at + 1) / 4].unit[(at + 1) % 4], offset % 4 * 8);
    }
    if (takes(tile, share, 0) && offset / 4 * 4 > static_cast<Index>(block.operands[operand].last_load)) {
      units[0] = load_bytes(address_of<operand>(block, share.row, share.position, 0),
                            lesser(share.room * walk.word, walk.access_bytes));
    }
  }
}

}  // namespace transom::kernels
