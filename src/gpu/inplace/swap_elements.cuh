// Transposes square matrices of long elements in place. Each element is a run that many lanes share, so the
// accesses are coalesced on both sides of the diagonal with no shared memory.
#pragma once

#include "gpu/inplace/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

/// Two words that change places. If neither flag is set there is nothing to do.
struct Swap {
  char* places[2];
  bool is_wide;
  bool is_narrow;
};

TRANSOM_INLINE Swap swap_of(SwapWords const& words, SwapArguments const& arguments, unsigned number) {
  bool const exists = number < arguments.swaps;
  unsigned const word = divmod(number, arguments.words);
  unsigned const distance = 1 + divmod(number, arguments.distances);
  char* const matrix = arguments.data + divmod(number, arguments.count) * arguments.stack_stride;
  CirclePair const pair(arguments.side, arguments.first_row + number, distance);
  char* const one = matrix + pair.first * arguments.row_stride + pair.second * arguments.column_stride;
  char* const other = matrix + pair.second * arguments.row_stride + pair.first * arguments.column_stride;

  // The wide words lie from `head` to `tail`.
  unsigned const bytes = arguments.element_bytes;
  auto const to_boundary = static_cast<unsigned>(-reinterpret_cast<Uint64>(one) % words.wide);
  unsigned const head = words.ragged() == 0 ? 0 : lesser(to_boundary, bytes);
  unsigned const tail = bytes - (bytes - head) % words.wide;
  unsigned const wide_words = arguments.words.divisor - 2 * words.ragged();
  bool const is_wide = words.ragged() == 0 || word < wide_words;
  bool const in_head = word - wide_words < words.ragged();
  unsigned const byte = is_wide   ? head + word * words.wide
                        : in_head ? (word - wide_words) * words.narrow
                                  : tail + (word - wide_words - words.ragged()) * words.narrow;
  bool const is_due = exists && !pair.is_repeat && byte < (is_wide ? tail : in_head ? head : bytes);
  return {{one + byte, other + byte}, is_due && is_wide, is_due && !is_wide};
}

TRANSOM_INLINE void swap_elements(SwapWords const& words, SwapArguments const& arguments) {
  unsigned const first = block_index() * swap_threads * swaps_per_thread + thread_index(swap_threads);
  Swap swaps[swaps_per_thread];
  Vector wide[swaps_per_thread][2];
  Vector narrow[swaps_per_thread][2];

  // All loads first, so that they are in flight together.
  TRANSOM_UNROLL
  for (int pass = 0; pass < swaps_per_thread; ++pass) {
    Swap const& swap = swaps[pass] = swap_of(words, arguments, first + pass * swap_threads);
    TRANSOM_UNROLL
    for (int side = 0; side < 2; ++side) {
      wide[pass][side] = load_global_if(swap.is_wide, swap.places[side], words.wide);
      if (words.ragged() != 0)
        narrow[pass][side] = load_global_if(swap.is_narrow, swap.places[side], words.narrow);
    }
  }
  TRANSOM_UNROLL
  for (int pass = 0; pass < swaps_per_thread; ++pass) {
    Swap const& swap = swaps[pass];
    TRANSOM_UNROLL
    for (int side = 0; side < 2; ++side) {
      store_global_if(swap.is_wide, swap.places[side], wide[pass][1 - side], words.wide);
      if (words.ragged() != 0)
        store_global_if(swap.is_narrow, swap.places[side], narrow[pass][1 - side], words.narrow);
    }
  }
}

}  // namespace transom::kernels
