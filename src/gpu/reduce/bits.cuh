// In a reducing tile every extent is padded to a power of two, so a word's place in it is a string of bits:
// some say which of a thread's registers holds it, five or six which lane, and the rest which warp. Each bit
// belongs to an edge that is kept or to one that is reduced. Removing a reduced bit combines the pairs that
// differ only in it: in registers, by a shuffle, or through shared memory. Only a thread's passes and tiles
// are added in a row. That is pairwise summation over any set of axes, in an order that nothing at run time
// can change. There are no atomics.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

/// For each reduction, a value for each of a thread's words.
using Totals = Value[max_totals][max_thread_words];

/// Whether a word's or a thread's number has none of the reduced bits, so that others are reduced into it.
TRANSOM_INLINE bool leads(unsigned number, unsigned kept) { return (number & ~kept) == 0; }

/// The bits of `number` that are under `mask`, side by side.
TRANSOM_INLINE unsigned gather_bits(unsigned number, unsigned mask) {
  unsigned gathered = 0;
  int skipped = 0;
  TRANSOM_UNROLL
  for (int place = 0; place < 10; ++place) {
    skipped += has_bit(mask, place) ? 0 : 1;
    gathered |= (number & mask & 1U << place) >> skipped;
  }
  return gathered;
}

/// The reverse.
TRANSOM_INLINE unsigned scatter_bits(unsigned number, unsigned mask) {
  unsigned scattered = 0;
  int skipped = 0;
  TRANSOM_UNROLL
  for (int place = 0; place < 10; ++place) {
    skipped += has_bit(mask, place) ? 0 : 1;
    scattered |= number << skipped & mask & 1U << place;
  }
  return scattered;
}

/// Combines those of `count` terms whose numbers differ only in bits that are not `kept`.
template <class Program>
TRANSOM_INLINE void reduce_words(Program const& program, auto which, Value* terms, unsigned count,
                                 unsigned kept) {
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < count; bit *= 2) {
    if ((kept & bit) != 0) continue;
    TRANSOM_UNROLL
    for (unsigned word = 0; word < count; ++word) {
      if (leads(word % (2 * bit), kept) && word + bit < count)
        terms[word] = program.combine(which, terms[word], terms[word + bit]);
    }
  }
}

/// Adds the terms of one pass to a thread's totals, but for any that are outside the array. Past the end of a
/// kept run a total is never used, and can be anything.
template <class Index, class Program>
TRANSOM_INLINE void accumulate(Tile const& tile, Share<Index> const& share, int pass, Program const& program,
                               auto which, unsigned kept, bool overhangs, Results const* results,
                               Value* totals) {
  unsigned const words = vector_words(tile);
  bool const is_ragged = overhangs && tile.reduction.ragged != 0;
  Value terms[max_vector_bytes];
  TRANSOM_UNROLL
  for (unsigned step = 0; step < words; ++step) terms[step] = results[step][which];
  if (is_ragged && (tile.reduction.aligned_to == 0 || !share.whole)) {
    if (tile.reduction.aligned_to != 0) keep_branch();
    TRANSOM_UNROLL
    for (unsigned step = 0; step < words; ++step)
      terms[step] = takes(tile, share, step & ~kept) ? terms[step] : program.identity(which);
  }
  if (is_uneven(tile) && !is_ragged && !takes(tile, share, words - 1))
    terms[words - 1] = program.identity(which);
  reduce_words(program, which, terms, words, kept);
  TRANSOM_UNROLL
  for (unsigned step = 0; step < words; ++step) {
    if (!leads(step, kept)) continue;
    Value& total = totals[(pass * pass_pitch(tile) + step) & kept];
    Value const more = program.combine(which, total, terms[step]);
    // A choice between two variables would be one between their addresses, which ROCm keeps in memory.
    total = !overhangs || is_ragged || share.whole ? Value{more} : Value{total};
  }
}

/// Combines the totals of a warp's lanes in the same way.
template <Tile const& tile, class Program>
TRANSOM_INLINE Value reduce_lanes(Program const& program, auto which, Value total, unsigned kept) {
  TRANSOM_UNROLL
  for (unsigned bit = 1; bit < unsigned(tile.warp_size); bit *= 2) {
    if ((kept & bit) != 0) continue;
    Value other{};
    TRANSOM_UNROLL
    for (int unit = 0; unit * 4 < tile.reduction.accumulator_bytes[which]; ++unit) {
      other.unit[unit] = shuffle_xor(total.unit[unit], bit);
    }
    total = program.combine(which, total, other);
  }
  return total;
}

}  // namespace transom::kernels
