// What the two tensor-core kernels share: which item a block works on, and how its sums reach the output.
#pragma once

#include "gpu/matmul/limbs.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

struct Item {
  unsigned row_tile;
  unsigned column_tile;
  unsigned matrix;
  unsigned k_split;
  unsigned begin;  ///< This and the next count blocks along K.
  unsigned end;
};

/// Tiles go column by column through *bands* of a few rows. So those in flight form a square, and all but one
/// of the blocks that read a piece of a plane find it in L2.
TRANSOM_INLINE Item item_at(TensorArguments const& arguments, unsigned number, unsigned band_rows) {
  unsigned band = divmod(number, arguments.row_tiles * arguments.column_tiles);
  unsigned const k_split = divmod(number, arguments.k_splits.count);
  unsigned in_band = divmod(band, band_rows * arguments.column_tiles);
  unsigned const top = band * band_rows;
  unsigned const row = top + divmod(in_band, lesser(band_rows, arguments.row_tiles - top));
  auto const blocks = static_cast<unsigned>(arguments.k_splits.terms / plane_side);
  return {row,     in_band,          number,
          k_split, k_split * blocks, lesser((k_split + 1) * blocks, arguments.term_blocks)};
}

/// The first block of a row of blocks, in the lowest plane. Past the last of `lines` there is none, so a tile
/// that overhangs reads the last again; its sums there are never stored.
TRANSOM_INLINE char const* blocks_at(Planes const& planes, Batch const& batch, Item const& item,
                                     unsigned row_block, Int64 lines) {
  return matrix_at(planes.stack, batch, item.matrix) +
         lesser<Int64>(row_block, (lines - 1) / plane_side) * planes.stack.row_stride;
}

/// Tensor cores deal out a *strip* of 16 rows so: of every 8 columns, a lane has two neighbours in row lane /
/// 4, and the same two 8 rows below. `sums` has those four for each of the `groups` of columns.
///
/// It adds them to the output with the weight of `diagonal`, or if `adds` is false, stores them.
template <TensorShape const& shape, int groups>
TRANSOM_INLINE void epilogue(TensorArguments const& arguments, Item const& item, Int64 top, Int64 left,
                             unsigned lane, int diagonal, bool adds, unsigned const* sums) {
  // The loads of so many groups are in flight together.
  constexpr int together = groups < 8 ? groups : 8;
  int const word = shape.out_word;
  int const width = shape.in_pairs != 0 ? 2 : 1;
  Stack const& out = arguments.out;
  Int64 const column_stride = shape.in_pairs != 0 ? word : out.column_stride;
  Int64 const column = left + lane % 4 * 2;
  TRANSOM_UNROLL
  for (int half = 0; half < 2; ++half) {
    Int64 const row = top + lane / 4 + half * 8;
    auto const room =
        static_cast<int>(row < arguments.m ? lesser<Int64>(arguments.n - column, groups * 8) : 0);
    char* const start = matrix_at(out, arguments.batch, item.matrix) +
                        item.k_split * arguments.k_splits.output_stride + row * out.row_stride +
                        column * column_stride;
    TRANSOM_UNROLL
    for (int first = 0; first < groups * 2; first += together * 2) {
      auto const offset = [&](int at) { return (first + at) / 2 * 8 + at % 2; };
      Vector old[together * 2] = {};
      if (adds) {
        TRANSOM_UNROLL
        for (int at = 0; at < together * 2; at += width) {
          if (offset(at) < room) old[at] = load(start + offset(at) * column_stride, width * word);
        }
      }
      TRANSOM_UNROLL
      for (int at = 0; at < together * 2; at += width) {
        Vector totals{};
        TRANSOM_UNROLL
        for (int step = 0; step < width; ++step) {
          auto const sum = static_cast<int>(sums[(first + at) / 2 * 4 + half * 2 + at % 2 + step]);
          Vector const before = extract_word(old[at], step * word, word);
          Uint64 const total =
              (Uint64{before.unit[1]} << 32 | before.unit[0]) +
              (static_cast<Uint64>(Int64{sum}) << (shape.result_bytes == 8 ? diagonal * 8 : 0));
          Vector const wide{{static_cast<unsigned>(total), static_cast<unsigned>(total >> 32)}};
          insert_word(totals, step * word, extract_word(wide, 0, word), word);
        }
        store_global_if(offset(at) < room, start + offset(at) * column_stride, totals, width * word);
      }
    }
  }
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
