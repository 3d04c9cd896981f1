// What a .npy header's `descr` means. To move an element only its size matters, so records, strings, dates
// and long doubles are opaque, and their `descr` is carried from input to output.
#pragma once

#include <optional>
#include <string>

#include "io/npy/python_literal.hpp"
#include "transom/dims.hpp"
#include "transom/dtype.hpp"

namespace transom::io {

struct NpyDType {
  /// Python source in UTF-8, such as '<f4' with its quotes. It is empty for a dtype that NumPy lacks.
  std::string descr;
  DType dtype;
  /// Whether a number's byte order is the opposite of this machine's.
  bool swapped = false;
};

/// Throws `io_failure` for what is no dtype, and for Python objects at any depth.
NpyDType parse_descr(Literal const& descr);

/// In this machine's byte order. Nothing for bfloat16 and the minifloats, which NumPy lacks.
std::optional<NpyDType> npy_dtype_of(DType dtype);

/// A tuple of extents, for an array or a field. Throws `io_failure`.
Dims parse_shape(Literal const& shape);

/// The size of such an array. Throws `io_failure` if no view could address it.
std::size_t bytes_of(Dims const& shape, std::size_t element_size);

}  // namespace transom::io
