#include "io/npy.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/npy_header.hpp"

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
  file.load();

  if (header.fortran_order) std::ranges::reverse(header.shape);
  ConstView const stored(data.data(), header.element.dtype, header.shape);
  return {.element = std::move(header.element),
          .view = header.fortran_order ? stored.transposed() : stored,
          .trailing_bytes = data.size() - promised};
}

}  // namespace transom::io
