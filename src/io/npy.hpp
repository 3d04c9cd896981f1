// A .npy or raw file as a view of the bytes where they lie: nothing is copied, swapped or aligned.
#pragma once

#include <cstddef>

#include "io/npy_header.hpp"
#include "os/input_file.hpp"
#include "transom/view.hpp"

namespace transom::io {

struct ArrayLayout {
  NpyHeader header;
  std::size_t offset = 0;  ///< Of the elements.

  [[nodiscard]] std::size_t bytes() const { return bytes_of(header.shape, header.element.dtype.size()); }
  /// Fortran order is just another set of strides.
  [[nodiscard]] ConstView view_at(void const* elements) const;
  /// Throws `Malformed` unless a file of that size, or of more if `has_more`, holds just these elements.
  void check_size(std::size_t file_bytes, bool has_more = false) const;
};

/// Reads no element. Throws `io_failure` if the header is malformed.
ArrayLayout read_npy_layout(os::InputFile& file);

/// Reverses the bytes of each number of a dense array into `to`, which is as large.
void swap_bytes(std::byte* to, ConstView const& array);

/// The size of the numbers whose bytes that reverses.
std::int64_t swapped_bytes_of(DType dtype);

}  // namespace transom::io
