// The scheme in which a factor's planes are its limbs. limbs.cuh has the arithmetic.
#pragma once

#include "gpu/matmul/split_planes.cuh"
#include "gpu/matmul/tensor_item.cuh"

namespace transom::kernels {

/// What one unit of a plane, which is four limbs, adds to the summary. `below` has the limbs under them.
TRANSOM_INLINE unsigned summarize(int limb, int limbs, unsigned unit, unsigned below) {
  constexpr unsigned top_bits = 0x80808080;
  unsigned const signs_below = ((below & top_bits) >> 7) * 0xFF;
  return (unit != 0 ? 1U << limb : 0) | (unit != signs_below ? 1U << (significant_bits + limb) : 0) |
         (limb == limbs - 1 && (unit & top_bits) != 0 ? top_bit_is_set : 0);
}

struct ByLimbs {
  TRANSOM_INLINE static bool is_chosen(Choice const& choice) { return !choice.takes_residues(); }

  /// Calls `put(plane, row, vector)`, and notes which planes matter.
  template <Split const& split, class Put>
  TRANSOM_INLINE static void pack(SplitArguments const& arguments, RowWords* words, Put const& put) {
    unsigned summary = 0;
    TRANSOM_UNROLL
    for (int i = 0; i < split_thread_rows(split.word); ++i) {
      Vector below{};
      TRANSOM_UNROLL
      for (int limb = 0; limb < split.word; ++limb) {
        Vector limbs{};
        TRANSOM_UNROLL
        for (int j = 0; j < vector_terms; ++j) insert_word(limbs, j, extract_word(words[i][j], limb, 1), 1);
        put(limb, i, limbs);
        TRANSOM_UNROLL
        for (int at = 0; at < 4; ++at) summary |= summarize(limb, split.word, limbs.unit[at], below.unit[at]);
        below = limbs;
      }
    }

    if (split.word == 1) return;
    TRANSOM_UNROLL
    for (unsigned bit = 1; bit < 32; bit *= 2) summary |= shuffle_xor(summary, bit);
    if (thread_index(matmul_threads) % 32 == 0) set_bits(arguments.planes.summary, summary);
  }

  template <TensorShape const& shape, class Multiply, class Shift, class Flush>
  TRANSOM_INLINE static void for_each_product(TensorArguments const& /*arguments*/, Item const& item, Limbs a,
                                              Limbs b, Multiply const& multiply, Shift const& shift,
                                              Flush const& flush) {
    for_each_limb_product(a.count, b.count, shape.result_bytes, item.begin, item.end, multiply, shift, flush);
  }

  /// Adds a strip to the output with the weight of `diagonal`, or if `adds` is false, stores them.
  template <TensorShape const& shape, int groups>
  TRANSOM_INLINE static void epilogue(TensorArguments const& arguments, Item const& item, Strip const& strip,
                                      int diagonal, bool adds) {
    auto const& [top, left, lane, sums] = strip;
    // The loads of so many groups are in flight together.
    constexpr int together = lesser(groups, 8);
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
      char* const start = output_of(arguments, item) + row * out.row_stride + column * column_stride;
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
            Uint64 const total =
                as_number(extract_word(old[at], step * word, word)) +
                (static_cast<Uint64>(Int64{sum}) << (shape.result_bytes == 8 ? diagonal * 8 : 0));
            insert_word(totals, step * word, extract_word(as_word(total), 0, word), word);
          }
          store_global_if(offset(at) < room, start + offset(at) * column_stride, totals, width * word);
        }
      }
    }
  }
};

}  // namespace transom::kernels
