// What the two kernels that transpose squares in place are told.
#pragma once

#include "gpu/tile/tile.cuh"
#include "math/arithmetic.hpp"

namespace transom::kernels {

using namespace math;

inline constexpr int max_square_loads = 6;

/// Compiled in.
struct SquareTile {
  int element_bytes;  ///< 1, 2, 4, 8 or 16. Every row starts on a multiple of it.
  int side;           ///< In elements.
  int threads;

  [[nodiscard]] TRANSOM_INLINE constexpr int row_bytes() const { return side * element_bytes; }
  [[nodiscard]] TRANSOM_INLINE constexpr int vector_elements() const {
    return max_vector_bytes / element_bytes;
  }
  [[nodiscard]] TRANSOM_INLINE constexpr int lanes() const { return side / vector_elements(); }
  /// A row that is not aligned lies in one vector more than it fills.
  [[nodiscard]] TRANSOM_INLINE constexpr int rows_loaded_together() const {
    return threads / (lanes() + 1) / vector_elements() * vector_elements();
  }

  /// Neighbouring lanes gather from rows that are a vector's elements apart. An odd number of vectors between
  /// those keeps them in different banks.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned staged_bytes(unsigned rows) const {
    unsigned const gaps = vector_elements() == 1 ? 0 : rows / vector_elements();
    return (rows * (lanes() + 1) + gaps) * max_vector_bytes;
  }
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned shared_bytes() const { return 2 * staged_bytes(side); }

  /// Whether the threads cover it in whole passes, with rows that are aligned alike in each.
  [[nodiscard]] TRANSOM_INLINE constexpr bool is_valid() const {
    int const rows = threads / lanes();
    int const rows_of_ends = threads * element_bytes / sector_bytes;
    return threads % lanes() == 0 && side % rows == 0 && rows * element_bytes % sector_bytes == 0 &&
           (rows_of_ends > side || side % rows_of_ends == 0) && side <= threads &&
           side <= rows_loaded_together() * max_square_loads;
  }
};

struct SquareTileArguments {
  char* data;
  char const* end;  ///< Of the last row of the last matrix.
  Uint64 row_stride;
  Uint64 stack_stride;
  unsigned side;
  FastDivmod distances;
  FastDivmod tiles;  ///< Along a side.
};

inline constexpr int swap_threads = 256;
inline constexpr int swaps_per_thread = 4;

/// Compiled in. The two elements of a pair lie equally far from a multiple of `wide`. Where that is not 0,
/// their ends are moved in `narrow` words.
struct SwapWords {
  int wide;
  int narrow;

  /// The most narrow words at one end.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned ragged() const { return wide / narrow - 1; }
};

struct SwapArguments {
  char* data;
  Uint64 row_stride;
  Uint64 column_stride;
  Uint64 stack_stride;
  unsigned element_bytes;
  unsigned side;
  unsigned first_row;
  unsigned swaps;
  FastDivmod words;  ///< Of an element: the wide ones, and then the narrow ones of each end.
  FastDivmod distances;
  FastDivmod count;
};

}  // namespace transom::kernels
