// A .npy file is a magic string, a version, a length, a Python dict of that length, and then the elements.
// Version 1 has a 16-bit length and 2 a 32-bit one; 3 is 2 with the dict in UTF-8 rather than Latin-1.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "io/npy_dtype.hpp"
#include "transom/dims.hpp"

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

}  // namespace transom::io
