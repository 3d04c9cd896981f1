// The kernel with no shared memory. Writes are coalesced; reads are when the innermost axis stays innermost.
// It also serves every small problem, where a launch costs more than the copy and one kernel fits all shapes.
#pragma once

#include "gpu/copy/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

template <class Index, int Axes>
TRANSOM_INLINE void direct_copy(Direct const& direct, DirectArguments<Axes> const& arguments,
                                unsigned block) {
  unsigned const first = block * direct.threads * direct.words_per_thread + thread_index(direct.threads);
  Vector words[max_words_per_thread];
  Index out[max_words_per_thread];

  // All loads first, so that they are in flight together.
  TRANSOM_UNROLL
  for (int pass = 0; pass < direct.words_per_thread; ++pass) {
    unsigned number = first + pass * direct.threads;
    bool const inside = number < arguments.words;
    Index in = arguments.in_first;
    out[pass] = arguments.out_first;
    TRANSOM_UNROLL
    for (int at = 0; at < direct.rank; ++at) {
      DirectAxis const& axis = arguments.axes[at];
      Index const index = at == direct.rank - 1 ? number : divmod(number, axis.extent);
      in += index * static_cast<Index>(axis.in_stride);
      out[pass] += index * static_cast<Index>(axis.out_stride);
    }
    words[pass] = inside ? load_global(arguments.in + in, direct.word) : Vector{};
  }
  TRANSOM_UNROLL
  for (int pass = 0; pass < direct.words_per_thread; ++pass) {
    if (first + pass * direct.threads < arguments.words) {
      store_global(arguments.out + out[pass], words[pass], direct.word);
    }
  }
}

/// Each piece has its own copy of the code, whose arguments are then at constant addresses.
template <class Index, int Pieces>
TRANSOM_INLINE void direct_pieces(Direct const& direct, PiecesArguments<Pieces> const& arguments) {
  unsigned round = block_index();
  unsigned place = divmod(round, arguments.round);
  TRANSOM_UNROLL
  for (int piece = 0; piece < Pieces; ++piece) {
    unsigned const share = arguments.share[piece];
    if (place < share) return direct_copy<Index>(direct, arguments.pieces[piece], round * share + place);
    place -= share;
  }
}

}  // namespace transom::kernels
