// A .npy file as a view of the bytes where they lie: nothing is copied, swapped or aligned.
#pragma once

#include <cstddef>

#include "io/npy_dtype.hpp"
#include "os/input_file.hpp"
#include "transom/view.hpp"

namespace transom::io {

struct NpyArray {
  NpyDType element;
  /// Points into the file. Fortran order is just another set of strides.
  ConstView view;
  /// What follows the elements: more arrays, if `numpy.save` was called again on the open file.
  std::size_t trailing_bytes = 0;
};

/// Touches no element of a mapped file. Throws `io_failure` if the file is malformed, or holds less than its
/// header promises.
NpyArray read_npy(os::InputFile& file);

/// Reverses the bytes of each number of a dense array into `to`, which is as large.
void swap_bytes(std::byte* to, ConstView const& array);

}  // namespace transom::io
