// What the two tensor-core kernels share: which item a block works on, and where its planes and its output
// are.
#pragma once

#include "gpu/matmul/planes.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

struct Item {
  unsigned row_tile;
  unsigned column_tile;
  unsigned matrix;
  unsigned part;   ///< Of split-K, or the number of a small modulus.
  unsigned begin;  ///< This and the next count blocks along K.
  unsigned end;
};

/// Tiles go column by column through *bands* of a few rows. So those in flight form a square, and all but one
/// of the blocks that read a piece of a plane find it in L2.
TRANSOM_INLINE Item item_at(TensorArguments const& arguments, unsigned number, unsigned band_rows) {
  unsigned band = divmod(number, arguments.row_tiles * arguments.column_tiles);
  unsigned const part = divmod(number, arguments.k_splits.count);
  unsigned in_band = divmod(band, band_rows * arguments.column_tiles);
  unsigned const top = band * band_rows;
  unsigned const row = top + divmod(in_band, lesser(band_rows, arguments.row_tiles - top));
  auto const blocks = static_cast<unsigned>(arguments.k_splits.terms / plane_side);
  return {row, in_band, number, part, part * blocks, lesser((part + 1) * blocks, arguments.term_blocks)};
}

/// The first block of a row of blocks, in the lowest plane. Past the last of `lines` there is none, so a tile
/// that overhangs reads the last again; its sums there are never stored.
TRANSOM_INLINE char const* blocks_at(Planes const& planes, Batch const& batch, Item const& item,
                                     unsigned row_block, Int64 lines) {
  return matrix_at(planes.stack, batch, item.matrix) +
         lesser<Int64>(row_block, (lines - 1) / plane_side) * planes.stack.row_stride;
}

/// Tensor cores deal out a *strip* of 16 rows so: of every 8 columns, a lane has two neighbours in row lane /
/// 4, and the same two 8 rows below. `sums` has those four for each of some *groups* of columns.
struct Strip {
  Int64 top;
  Int64 left;
  unsigned lane;
  unsigned const* sums;
};

TRANSOM_INLINE char* output_of(TensorArguments const& arguments, Item const& item) {
  return matrix_at(arguments.out, arguments.batch, item.matrix) +
         item.part * arguments.k_splits.output_stride;
}

TRANSOM_INLINE Uint64 as_number(Vector const& word) { return Uint64{word.unit[1]} << 32 | word.unit[0]; }
TRANSOM_INLINE Vector as_word(Uint64 number) {
  return {{static_cast<unsigned>(number), static_cast<unsigned>(number >> 32)}};
}

/// Signedness is part of an instruction, and which limb is the highest is known only at run time. This calls
/// `work.run<a_signed, b_signed>(given...)`, and keeps only the cases that the types allow.
template <TensorShape const& shape, class Work, class... Given>
TRANSOM_INLINE void with_signs(bool a_signed, bool b_signed, Work& work, Given const&... given) {
  constexpr bool a_usual = shape.a.is_signed != 0;
  constexpr bool b_usual = shape.b.is_signed != 0;
  bool const a_differs = a_usual && shape.a.bytes > 1 && !a_signed;
  bool const b_differs = b_usual && shape.b.bytes > 1 && !b_signed;
  if (a_differs && b_differs) {
    work.template run<false, false>(given...);
  } else if (a_differs) {
    work.template run<false, b_usual>(given...);
  } else if (b_differs) {
    work.template run<a_usual, false>(given...);
  } else {
    work.template run<a_usual, b_usual>(given...);
  }
}

}  // namespace transom::kernels
