#include "io/npy.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/npy_header.hpp"
#include "transom/copy.hpp"

namespace transom::io {

NpyArray read_npy(os::InputFile& file) {
  std::size_t const offset = npy_data_offset(file.first(npy_preamble_bytes));
  NpyHeader header = parse_npy_header(file.first(std::max(offset, npy_preamble_bytes)));
  std::size_t const promised = bytes_of(header.shape, header.element.dtype.size());

  std::string_view const data = file.all().substr(offset);
  if (data.size() < promised) {
    malformed("the file is truncated: shape {} of {} needs {} bytes of data, but it holds {}",
              to_string(header.shape), excerpt(header.element.descr), promised, data.size());
  }

  if (header.fortran_order) std::ranges::reverse(header.shape);
  ConstView const stored(data.data(), header.element.dtype, header.shape);
  return {.element = std::move(header.element),
          .view = header.fortran_order ? stored.transposed() : stored,
          .trailing_bytes = data.size() - promised};
}

void swap_bytes(std::byte* to, ConstView const& array) {
  // It is a copy of bytes in which the last axis runs backwards.
  auto const size = static_cast<std::int64_t>(array.dtype().size());
  std::int64_t const part = array.dtype().kind() == DType::Kind::complex ? size / 2 : size;
  Dims const shape{array.size() * (size / part), part};
  auto const* const from = static_cast<std::byte const*>(array.data());
  if (array.size() > 0) copy(View(to, uint8, shape), ConstView(from + part - 1, uint8, shape, {part, -1}));
}

}  // namespace transom::io
