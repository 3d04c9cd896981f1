// A .npy file is a magic string, a version, a length, a Python dict of that length, and then the elements.
// Version 1 has a 16-bit length and 2 a 32-bit one; 3 is 2 with the dict in UTF-8 rather than Latin-1.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include "io/npy/dtype.hpp"
#include "os/input_file.hpp"
#include "transom/dims.hpp"
#include "transom/view.hpp"

namespace transom::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
/// Enough of a file for `npy_data_offset`.
inline constexpr std::size_t npy_preamble_bytes = 12;

struct NpyHeader {
  NpyDType element;
  Dims shape;
  bool fortran_order = false;
};

/// Where the elements start, given the start of a file. Throws `io_failure`.
std::size_t npy_data_offset(std::string_view file);

/// `file` reaches at least to that offset, unless it is truncated. Throws `io_failure`.
NpyHeader parse_npy_header(std::string_view file);

/// All that precedes the elements of an array in C order, in the lowest version that can hold it.
std::string format_npy_header(NpyDType const& element, Dims const& shape);

/// A .npy or raw file as a view of the bytes where they lie: nothing is copied, swapped or aligned.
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
