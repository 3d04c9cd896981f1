// The index maps inside a tile: which thread takes which vector, and where a word lies in shared memory. The
// kernels call them with a constant `Tile`, so most of each function folds away; the planner calls them to
// count bank conflicts.
#pragma once

#include "gpu/tile/tile.cuh"

namespace transom::kernels {

TRANSOM_INLINE int staged_extent(Edge const& edge) { return edge.extent + edge.halo; }

TRANSOM_INLINE int padding_period(Staging const& staging) { return 1 << staging.padding_shift; }

TRANSOM_INLINE constexpr int pass_count(Lanes const& lanes) { return lanes.passes_along * lanes.passes_down; }

TRANSOM_INLINE constexpr bool is_staged(Tile const& tile, int operand) {
  return operand != output && operand < tile.operand_count && tile.walks[operand].feed == Feed::staged;
}

TRANSOM_INLINE constexpr int first_store(Tile const& tile) { return tile.operand_count - tile.stores; }

TRANSOM_INLINE constexpr bool is_input(Tile const& tile, int operand) { return operand < first_store(tile); }

TRANSOM_INLINE constexpr bool is_store(Tile const& tile, int operand) {
  return operand >= first_store(tile) && operand < tile.operand_count;
}

TRANSOM_INLINE constexpr bool has_bit(unsigned bits, int place) { return (bits >> place & 1) != 0; }

/// Whether an operand has a word for each of a thread's, and not only for each span.
TRANSOM_INLINE constexpr bool goes_by_words(Tile const& tile, int operand) {
  return !has_bit(tile.chain.span_wide, operand);
}

TRANSOM_INLINE constexpr bool is_live(Tile const& tile, int pass) {
  return !has_bit(tile.chain.dead_passes, pass);
}

/// As against a map, or a single reduction.
TRANSOM_INLINE constexpr bool does_several_things(Tile const& tile) {
  return tile.stores != 0 || tile.reduction.totals + tile.chain.total_count > 1;
}

/// Among the operands from `begin` up to `end`.
TRANSOM_INLINE constexpr bool stages_any(Tile const& tile, int begin, int end) {
  bool any = false;
  for (int operand = begin; operand < end; ++operand) any |= is_staged(tile, operand);
  return any;
}

TRANSOM_INLINE constexpr bool has_staged_input(Tile const& tile) {
  return stages_any(tile, 1, first_store(tile));
}

TRANSOM_INLINE constexpr bool has_staged_store(Tile const& tile) {
  return stages_any(tile, first_store(tile), tile.operand_count);
}

/// The output's words that a thread takes at a time.
TRANSOM_INLINE int vector_words(Tile const& tile) {
  return tile.walks[output].access_bytes / tile.walks[output].word;
}

/// Whether the threads of a row have unequal shares of it. Some then lack their vector's last word.
TRANSOM_INLINE constexpr bool is_uneven(Tile const& tile) {
  return tile.reduction.packed_rows != 0 && tile.walks[output].run_bytes % tile.walks[output].accesses != 0;
}

/// The word of the output's run at which an access begins, before any shift.
TRANSOM_INLINE unsigned position_of(Tile const& tile, unsigned access) {
  Walk const& walk = tile.walks[output];
  return is_uneven(tile) ? access * walk.run_bytes / walk.accesses : access * vector_words(tile);
}

/// What one thread takes in one pass.
struct Slot {
  unsigned row;
  int pass_down;
  unsigned access;  ///< Along the run.
  bool exists;      ///< False where the pattern of threads overhangs the tile.
};

TRANSOM_INLINE Slot slot_of(Tile const& tile, int operand, unsigned thread, int pass_along, int pass_down) {
  Walk const& walk = tile.walks[operand];
  Lanes const& lanes = walk.lanes;
  unsigned const group = thread / lanes.along;
  unsigned const first_row = lanes.spread != 0 ? group / 16 * 16 + group % 4 * 4 + group / 4 % 4 : group;
  unsigned const row = lanes.stacked == 0 ? first_row + pass_down * lanes.down
                                          : group / lanes.stacked * lanes.stacked * lanes.passes_down +
                                                group % lanes.stacked + pass_down * lanes.stacked;
  unsigned const access = thread % lanes.along + pass_along * lanes.along;
  // Only the last term of each test depends on the thread, and mostly it folds away.
  bool const employed =
      lanes.along * lanes.down == tile.threads || thread < unsigned(lanes.along * lanes.down);
  bool const in_rows =
      walk.rows % lanes.down == 0 || pass_down + 1 < lanes.passes_down || row < unsigned(walk.rows);
  bool const in_run = walk.accesses % lanes.along == 0 || pass_along + 1 < lanes.passes_along ||
                      access < unsigned(walk.accesses);
  return {row, pass_down, access, employed && in_rows && in_run};
}

/// The index along edge number `at` of a walk, taken off a row number.
TRANSOM_INLINE unsigned take_row_digit(Tile const& tile, Walk const& walk, int at, unsigned& row) {
  return at == tile.rank - 1 ? row : divmod(row, staged_extent(tile.edges[walk.order[at]]));
}

/// Where a row of any operand's walk starts in an input's staged tile.
TRANSOM_INLINE unsigned staged_row(Tile const& tile, int operand, Staging const& staging, unsigned row) {
  Walk const& walk = tile.walks[operand];
  unsigned offset = 0;
  TRANSOM_UNROLL
  for (int at = walk.run_rank; at < tile.rank; ++at) {
    int const edge = walk.order[at];
    unsigned const index = take_row_digit(tile, walk, at, row);
    offset += index * staging.stride[edge];
    if (edge == staging.padded_edge) offset += index / padding_period(staging) * staging.padding_bytes;
  }
  return offset;
}

/// An offset into shared memory, in two terms. Where a thread's offsets differ only in `fixed`, they share
/// one register, and each instruction carries its own `fixed` for nothing.
struct SharedOffset {
  int varying;
  int fixed;
};

/// Where the row of one of an input's own slots is staged.
TRANSOM_INLINE SharedOffset staged_input_row(Tile const& tile, int operand, Slot const& slot) {
  Staging const& staging = tile.staging[operand];
  return {static_cast<int>(staged_row(
              tile, operand, staging,
              slot.row - (staging.pass_bytes != 0 ? slot.pass_down * tile.walks[operand].lanes.down : 0))),
          staging.offset + slot.pass_down * staging.pass_bytes};
}

/// The gaps before a byte of an input's own run.
TRANSOM_INLINE int gaps_in_run(Staging const& staging, int byte) {
  return staging.piece_bytes == 0
             ? 0
             : static_cast<int>(static_cast<unsigned>(byte) / staging.piece_bytes) * staging.padding_bytes;
}

/// The first of the consecutive words that a thread collects from one of the *output's* runs, as an index
/// along each edge of that run.
struct RunPosition {
  int index[max_box_rank];
  int first_extent;  ///< Of the run's first edge, which is only known at run time if that is elastic.
};

TRANSOM_INLINE RunPosition run_position(Tile const& tile, FastDivmod elastic_extent, unsigned word) {
  Walk const& walk = tile.walks[output];
  RunPosition position{{},
                       tile.elastic != 0 ? int(elastic_extent.divisor) : tile.edges[walk.order[0]].extent};
  TRANSOM_UNROLL
  for (int at = 0; at < walk.run_rank; ++at) {
    position.index[at] = at == walk.run_rank - 1 ? word
                         : tile.elastic != 0     ? divmod(word, elastic_extent)
                                                 : divmod(word, tile.edges[walk.order[at]].extent);
  }
  return position;
}

/// Where the word that is a constant `step` after `position` lies, given where its staged `row` starts.
///
/// This is an addition with carries, arranged for a compiler that sees every step of a vector at once.
/// Working from the outermost edge inwards, it keeps the offset both with and without a carry from below.
/// Those are the same for most steps and so computed once, which leaves a compare and a select for each word,
/// or nothing where alignment rules a carry out.
TRANSOM_INLINE SharedOffset staged_output_word(Tile const& tile, Staging const& staging, int row,
                                               RunPosition const& position, int step) {
  Walk const& walk = tile.walks[output];
  int varying[2] = {row, row};
  int fixed = staging.offset;
  TRANSOM_UNROLL
  for (int at = walk.run_rank - 1; at >= 0; --at) {
    int const edge = walk.order[at];
    int const extent = at == 0 ? position.first_extent : tile.edges[edge].extent;
    int const inner = walk.inner_words[at];
    bool const last = at == walk.run_rank - 1;
    int const steps = last ? step / inner : step / inner % tile.edges[edge].extent;
    bool const padded = edge == staging.padded_edge;
    int const odd_steps = steps % padding_period(staging);
    fixed +=
        steps * staging.stride[edge] + (padded ? steps / padding_period(staging) * staging.padding_bytes : 0);

    auto const offset = [&](int index) {
      // A shift rounds down, as it must: an index that has wrapped is negative.
      int const whole_periods = (index + odd_steps) >> staging.padding_shift;
      return index * staging.stride[edge] + (padded ? whole_periods * staging.padding_bytes : 0);
    };
    // An aligned vector starts on a multiple of its length, which can leave too few steps to reach the next
    // wrap.
    int const span = inner * tile.edges[edge].extent;
    int const room = walk.access == Access::aligned ? lesser(vector_words(tile), span & -span) : 1;
    bool const may_wrap = !last && step % span >= room;
    int const outer[2] = {varying[0], varying[1]};
    TRANSOM_UNROLL
    for (int carry = 0; carry < (at == 0 ? 1 : 2); ++carry) {
      int const index = position.index[at] + carry;
      int const straight = offset(index) + outer[0];
      int const wrapped = offset(index - extent) + outer[1];
      varying[carry] = (may_wrap & (index >= extent - steps)) ? wrapped : straight;
    }
  }
  return {varying[0], fixed};
}

}  // namespace transom::kernels
