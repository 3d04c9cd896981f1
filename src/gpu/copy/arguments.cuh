// What the direct kernel is told. Its threads take the words of the output in order, and each works out where
// its own come from.
#pragma once

#include "math/arithmetic.hpp"

namespace transom::kernels {

using namespace math;

/// Every axis has at least two words, and one launch moves fewer than 2^31.
inline constexpr int max_direct_rank = 32;
inline constexpr int max_words_per_thread = 8;

/// Compiled in.
struct Direct {
  int word;
  int threads;
  int index_bits;
  int rank;  ///< At least the nest's; the axes beyond it have extent 1.
  int words_per_thread;
};

struct DirectAxis {
  FastDivmod extent;
  Uint64 out_stride;
  Uint64 in_stride;
};

/// A kernel declares only the axes that it needs, because a launch costs more the more bytes it passes.
/// Offsets are unsigned and wrap, as a tile's do.
template <int Axes = max_direct_rank>
struct DirectArguments {
  char* out;  ///< Each operand's lowest byte.
  char const* in;
  Uint64 out_first;  ///< The offset of its element at index 0.
  Uint64 in_first;
  unsigned words;
  DirectAxis axes[Axes];
};

inline constexpr int max_pieces = 12;
inline constexpr int max_piece_rank = 8;

/// Several copies in one launch, such as the pieces of a concatenation. The blocks go in *rounds*, and every
/// copy has its share of each, so that the copies go through memory side by side.
template <int Pieces = max_pieces>
struct PiecesArguments {
  FastDivmod round;
  unsigned share[max_pieces];
  DirectArguments<max_piece_rank> pieces[Pieces];
};

}  // namespace transom::kernels
