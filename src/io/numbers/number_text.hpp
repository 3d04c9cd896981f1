// Arrays of numbers as text, a row a line. A float gets the fewest digits that read back to the same bits,
// and always a point or an exponent, so that it reads back as a float. Complex is 1.0+2.0j; bool is 0 or 1.
#pragma once

#include "io/text_writer.hpp"
#include "transom/view.hpp"

namespace transom::io {

/// Whether it is one of NumPy's booleans, integers, floats or complex numbers, bfloat16 or a minifloat.
bool is_printable(DType dtype);

struct NumberStyle {
  char separator = ' ';
  /// The elements' byte order is the opposite of this machine's.
  bool swapped = false;
  /// If not 0, the array is only some elements of one with rows this long, and begins at element `first`.
  std::int64_t row_length = 0;
  std::int64_t first = 0;
};

/// `array` is in host memory, in C order, printable, and of rank 2 at most. An empty one prints nothing.
void write_numbers(ConstView const& array, NumberStyle style, Sink const& sink);

}  // namespace transom::io
