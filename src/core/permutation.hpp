// Permutations of dense arrays, and the stacks of squares that a transpose in place comes down to.
#pragma once

#include <cstddef>
#include <cstdint>
#include "transom/dims.hpp"

namespace transom {

/// A permutation of a dense array, with nothing left in it that makes no difference to the bytes.
struct Permutation {
  std::int64_t count;  ///< Of like arrays, one after another: the leading axes that stay where they are.
  std::int64_t element_bytes;  ///< With the trailing ones.
  Dims shape;  ///< Of the input. It is empty if no byte moves. No extent is 1, and no two axes stay
               ///< neighbours.
  Dims axes;

  /// Of one array.
  [[nodiscard]] std::int64_t elements() const;
  [[nodiscard]] std::int64_t bytes() const { return elements() * element_bytes; }
};

/// `axes` is a permutation of the numbers from 0.
Permutation simplify(std::int64_t element_bytes, Dims const& shape, Dims const& axes);

/// For a dense array whose axes lie in memory in the order of `axes`, outermost first.
Dims strides_in_order(Dims const& shape, Dims const& axes, std::int64_t element_bytes);

/// Item `i` is `dims[axes[i]]`.
Dims permuted(Dims const& dims, Dims const& axes);

/// 0, 1, 2 and so on.
Dims identity_axes(std::size_t rank);

/// A stack of square matrices, in each of which element (i, j) is to change places with (j, i). Strides are
/// in bytes and positive, and no two elements share a byte. Besides copies, this is all that a transpose in
/// place needs of a back end.
struct Squares {
  std::byte* data;
  std::int64_t side;
  std::int64_t element_bytes;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t count;
  std::int64_t stack_stride;

  [[nodiscard]] bool has_dense_rows() const { return column_stride == element_bytes; }
};

}  // namespace transom
