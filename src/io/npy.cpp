#include "io/npy.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/npy_header.hpp"
#include "os/counted.hpp"
#include "transom/copy.hpp"

namespace transom::io {

ConstView ArrayLayout::view_at(void const* elements) const {
  Dims shape = header.shape;
  if (header.fortran_order) std::ranges::reverse(shape);
  ConstView const stored(elements, header.element.dtype, shape);
  return header.fortran_order ? stored.transposed() : stored;
}

void ArrayLayout::check_size(std::size_t file_bytes, bool has_more) const {
  std::size_t const held = file_bytes - offset;
  if (held == bytes()) return;
  std::string_view const over = has_more ? "over " : "";
  if (offset == 0) {
    malformed("it holds {}{}, but shape {} of {} takes {}", over, counted(held, "byte"),
              to_string(header.shape), to_string(header.element.dtype), bytes());
  }
  if (held < bytes()) {
    malformed("the file is truncated: shape {} of {} needs {} bytes of data, but it holds {}",
              to_string(header.shape), excerpt(header.element.descr), bytes(), held);
  }
  malformed(
      "it holds {}{} more than its header describes, such as a second array; head -c {} gives the first",
      over, counted(held - bytes(), "byte"), offset + bytes());
}

ArrayLayout read_npy_layout(os::InputFile& file) {
  std::size_t const offset = npy_data_offset(file.first(npy_preamble_bytes));
  return {parse_npy_header(file.first(std::max(offset, npy_preamble_bytes))), offset};
}

std::int64_t swapped_bytes_of(DType dtype) {
  return static_cast<std::int64_t>(dtype.kind() == DType::Kind::complex ? dtype.size() / 2 : dtype.size());
}

void swap_bytes(std::byte* to, ConstView const& array) {
  // It is a copy of bytes in which the last axis runs backwards.
  auto const size = static_cast<std::int64_t>(array.dtype().size());
  std::int64_t const part = swapped_bytes_of(array.dtype());
  Dims const shape{array.size() * (size / part), part};
  auto const* const from = static_cast<std::byte const*>(array.data());
  if (array.size() > 0) copy(View(to, uint8, shape), ConstView(from + part - 1, uint8, shape, {part, -1}));
}

}  // namespace transom::io
