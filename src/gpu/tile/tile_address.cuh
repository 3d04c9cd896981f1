// Where a block's tile lies in global memory, and how much of it is inside the array.
#pragma once

#include "gpu/platform.cuh"
#include "gpu/tile/tile_map.cuh"

namespace transom::kernels {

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

/// `A + A.T` reads each tile of A twice. If the two blocks that do so are neighbours, L2 serves the second.
/// So three digits, a side, a distance and a row, name the tile so far beyond the diagonal in that row,
/// wrapping round, or else its mirror image. This turns the last two into the tile's coordinates, and returns
/// whether another block has that tile too.
TRANSOM_INLINE bool unfold_mirror(unsigned* digits, unsigned rows) {
  bool const image = digits[0] != 0;
  unsigned const distance = digits[1];
  unsigned const row = digits[2];
  unsigned const column = row + distance - (row + distance >= rows ? rows : 0);
  digits[1] = image ? row : column;
  digits[2] = image ? column : row;
  return image && (distance == 0 || 2 * distance == rows);
}

/// What is stored here is the same for all threads of a block, so the compiler keeps it in uniform registers.
template <Tile const& tile, class Index>
struct Block {
  Extents const& extents;
  TileOperand const* operands;
  Index corner[max_cuts] = {};           ///< The tile's first index along each cut, halo aside.
  Index offset[max_tile_operands] = {};  ///< What the axes outside the box add.
  bool spare = false;                    ///< Whether another block has this tile.

  template <int Operands>
  TRANSOM_INLINE Block(TileArguments<Operands> const& arguments, unsigned number)
      : extents(arguments.extents), operands(arguments.operands) {
    TRANSOM_UNROLL
    for (int operand = 0; operand < tile.operand_count; ++operand) offset[operand] = operands[operand].first;
    unsigned paired[3] = {};
    TRANSOM_UNROLL
    for (int at = 0; at < tile.grid_rank; ++at) {
      unsigned const digit = at == tile.grid_rank - 1 ? number : divmod(number, extents.grid[at].radix);
      if (tile.mirror != none && at >= tile.mirror && at < tile.mirror + 3) {
        paired[at - tile.mirror] = digit;
      } else {
        move(at, digit);
      }
    }
    TRANSOM_IF (tile.mirror != none) {
      spare = unfold_mirror(paired, extents.grid[tile.mirror + 2].radix.divisor);
      move(tile.mirror + 1, paired[1]);
      move(tile.mirror + 2, paired[2]);
    }
  }

  /// So many steps along one digit of the grid.
  TRANSOM_INLINE void move(int digit, Index steps) {
    TRANSOM_UNROLL
    for (int cut = 0; cut < max_cuts; ++cut) corner[cut] += steps * extents.grid[digit].cut_step[cut];
    TRANSOM_UNROLL
    for (int operand = 0; operand < tile.operand_count; ++operand) {
      offset[operand] += steps * static_cast<Index>(operands[operand].grid_stride[digit]);
    }
  }

  [[nodiscard]] TRANSOM_INLINE Slot slot(int operand, int pass_along, int pass_down) const {
    return slot_of(tile, operand, thread_index(tile.threads), pass_along, pass_down);
  }

  [[nodiscard]] TRANSOM_INLINE Index cut_extent(int cut) const { return extents.cut[cut]; }

  /// Grouping or pairing the tiles can round the grid up, and leave a few blocks with no work.
  [[nodiscard]] TRANSOM_INLINE bool is_empty() const {
    bool empty = spare;
    TRANSOM_UNROLL
    for (int at = 0; at < tile.rank; ++at) {
      Edge const& edge = tile.edges[at];
      if (edge.cut != none) empty |= corner[edge.cut] >= cut_extent(edge.cut) + edge.halo;
    }
    return empty;
  }

  /// What an index along a cut adds to an operand's offset.
  [[nodiscard]] TRANSOM_INLINE Index cut_offset(int operand, int cut, Index index) const {
    Uint64 const* const stride = operands[operand].part_stride[cut];
    int const parts = tile.walks[operand].parts[cut];
    if (parts == 1) return index * static_cast<Index>(stride[0]);
    auto rest = static_cast<unsigned>(index);
    Index sum = 0;
    TRANSOM_UNROLL
    for (int part = 0; part < parts; ++part) {
      Index const digit = part == parts - 1 ? rest : divmod(rest, extents.part[cut][part]);
      sum += digit * static_cast<Index>(stride[part]);
    }
    return sum;
  }

  [[nodiscard]] TRANSOM_INLINE Runs runs(int operand) const {
    Walk const& walk = tile.walks[operand];
    Edge const& last = tile.edges[walk.order[greater(walk.run_rank - 1, 0)]];
    auto const first = static_cast<unsigned>(locate_row(operand, slot(operand, 0, 0).row).offset);
    if (walk.run_rank == 0 || last.cut == none) return {0, walk.run_bytes, first};
    if (tile.reduction.aligned_to != 0) {
      // The words that a row takes from the tile before can be all that it has.
      int const most = walk.access_bytes;
      Index const ahead = lesser<Index>(cut_extent(last.cut) + most - corner[last.cut], last.extent + most);
      return {corner[last.cut] == 0 ? 0 : -most, static_cast<int>(ahead) - most, first};
    }
    int const step = tile.elastic != 0 && operand == output
                         ? walk.word * static_cast<int>(cut_extent(tile.edges[walk.order[0]].cut))
                         : walk.step_bytes;
    Index const before = lesser<Index>(corner[last.cut], last.halo);
    Index const ahead =
        lesser<Index>(cut_extent(last.cut) + last.halo - corner[last.cut], staged_extent(last));
    return {(last.halo - static_cast<int>(before)) * step, static_cast<int>(ahead) * step, first};
  }

  /// With a `word` other than 0, the offset is that word's, however the run is laid out.
  [[nodiscard]] TRANSOM_INLINE Row<Index> locate_row(int operand, unsigned number, unsigned word = 0) const {
    Walk const& walk = tile.walks[operand];
    Row<Index> row{offset[operand], true};
    TRANSOM_UNROLL
    for (int at = 0; at < tile.rank; ++at) {
      Edge const& edge = tile.edges[walk.order[at]];
      bool const in_run = at < walk.run_rank;
      Index const step = !in_run                   ? Index{take_row_digit(tile, walk, at, number)}
                         : at == walk.run_rank - 1 ? static_cast<Index>(static_cast<int>(word))
                                                   : Index{divmod(word, edge.extent)};
      if (edge.cut == none) {
        row.offset += step * static_cast<Index>(operands[operand].stride[walk.order[at]]);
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
