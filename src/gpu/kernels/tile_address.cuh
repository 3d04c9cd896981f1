// Where a block's tile lies in global memory, and how much of it is inside the array.
#pragma once

#include "gpu/kernels/platform.cuh"
#include "portable/tile_map.hpp"

namespace transom::kernels {

using namespace portable;

/// What all the runs that a thread takes of one operand have in common.
struct Runs {
  int begin;  ///< The part inside the array, in bytes from the start of the run, which is that of its halo.
  int end;
  unsigned first_offset;  ///< The low bits of the offset of the thread's first.
};

template <class Index>
struct Row {
  Index offset;  ///< Of the start of its run.
  bool inside;
};

/// An offset that is aligned like `row`. Where it can be, it is the same in every pass, so that all that
/// follows from the alignment is worked out once.
template <class Index>
TRANSOM_INLINE unsigned phase(Walk const& walk, Runs const& runs, Row<Index> const& row) {
  return walk.lanes.steady != 0 ? runs.first_offset : static_cast<unsigned>(row.offset);
}

/// What is stored here is the same for all threads of a block, so the compiler keeps it in uniform registers.
template <Tile const& tile, class Index>
struct Block {
  TileArguments const& arguments;
  Index corner[max_cuts] = {};           ///< The tile's first index along each cut, halo aside.
  Index offset[max_tile_operands] = {};  ///< What the axes outside the box add.

  TRANSOM_INLINE explicit Block(TileArguments const& its_arguments) : arguments(its_arguments) {
    TRANSOM_UNROLL
    for (int operand = 0; operand < tile.operand_count; ++operand)
      offset[operand] = arguments.operands[operand].first;
    unsigned number = block_index();
    TRANSOM_UNROLL
    for (int at = 0; at < tile.grid_rank; ++at) {
      GridDigit const& digit = arguments.grid[at];
      Index const index = at == tile.grid_rank - 1 ? number : take_digit(number, digit.radix);
      TRANSOM_UNROLL
      for (int cut = 0; cut < max_cuts; ++cut) corner[cut] += index * digit.cut_step[cut];
      TRANSOM_UNROLL
      for (int operand = 0; operand < tile.operand_count; ++operand) {
        offset[operand] += index * static_cast<Index>(arguments.operands[operand].grid_stride[at]);
      }
    }
  }

  [[nodiscard]] TRANSOM_INLINE Slot slot(int operand, int pass_along, int pass_down) const {
    return slot_of(tile, operand, thread_index(tile.threads), pass_along, pass_down);
  }

  [[nodiscard]] TRANSOM_INLINE Index cut_extent(int cut) const { return arguments.cut_extent[cut]; }

  /// Grouping the tiles can round the grid up, and leave a few blocks with no work.
  [[nodiscard]] TRANSOM_INLINE bool is_empty() const {
    bool empty = false;
    TRANSOM_UNROLL
    for (int at = 0; at < tile.rank; ++at) {
      Edge const& edge = tile.edges[at];
      if (edge.cut != none) empty |= corner[edge.cut] >= cut_extent(edge.cut) + edge.halo;
    }
    return empty;
  }

  /// What an index along a cut adds to an operand's offset.
  [[nodiscard]] TRANSOM_INLINE Index cut_offset(int operand, int cut, Index index) const {
    Uint64 const* const stride = arguments.operands[operand].part_stride[cut];
    int const parts = tile.walks[operand].parts[cut];
    if (parts == 1) return index * static_cast<Index>(stride[0]);
    auto rest = static_cast<unsigned>(index);
    Index sum = 0;
    TRANSOM_UNROLL
    for (int part = 0; part < parts; ++part) {
      Index const digit = part == parts - 1 ? rest : take_digit(rest, arguments.part_extent[cut][part]);
      sum += digit * static_cast<Index>(stride[part]);
    }
    return sum;
  }

  [[nodiscard]] TRANSOM_INLINE Runs runs(int operand) const {
    Walk const& walk = tile.walks[operand];
    Edge const& last = tile.edges[walk.order[greater(walk.run_rank - 1, 0)]];
    auto const first = static_cast<unsigned>(locate_row(operand, slot(operand, 0, 0).row).offset);
    if (walk.run_rank == 0 || last.cut == none) return {0, walk.run_bytes, first};
    int const step = tile.elastic != 0 && operand == output
                         ? tile.word * static_cast<int>(cut_extent(tile.edges[walk.order[0]].cut))
                         : walk.step_bytes;
    Index const before = lesser<Index>(corner[last.cut], last.halo);
    Index const ahead =
        lesser<Index>(cut_extent(last.cut) + last.halo - corner[last.cut], staged_extent(last));
    return {(last.halo - static_cast<int>(before)) * step, static_cast<int>(ahead) * step, first};
  }

  [[nodiscard]] TRANSOM_INLINE Row<Index> locate_row(int operand, unsigned number) const {
    Walk const& walk = tile.walks[operand];
    Row<Index> row{offset[operand], true};
    TRANSOM_UNROLL
    for (int at = 0; at < tile.rank; ++at) {
      Edge const& edge = tile.edges[walk.order[at]];
      bool const in_run = at < walk.run_rank;
      Index const step = in_run ? 0 : take_row_digit(tile, walk, at, number);
      if (edge.cut == none) {
        row.offset += step * static_cast<Index>(arguments.operands[operand].stride[walk.order[at]]);
        continue;
      }
      Index const index = corner[edge.cut] - edge.halo + step;  // An index below 0 wraps, and is outside too.
      row.offset += cut_offset(operand, edge.cut, index);
      row.inside &= in_run || index < cut_extent(edge.cut);
    }
    return row;
  }
};

}  // namespace transom::kernels
