#include "reference/copy.hpp"

#include <cstddef>
#include <cstring>

namespace transom::reference {
namespace {

void copy_axis(View const& out, ConstView const& in, std::size_t axes_left, std::byte* to,
               std::byte const* from) {
  if (axes_left == 0) {
    std::memcpy(to, from, out.dtype().size());
    return;
  }
  std::size_t const axis = out.rank() - axes_left;
  bool const repeats = in.rank() < axes_left || in.shape()[in.rank() - axes_left] == 1;
  std::int64_t const in_stride = repeats ? 0 : in.byte_strides()[in.rank() - axes_left];
  for (std::int64_t index = 0; index < out.shape()[axis]; ++index) {
    copy_axis(out, in, axes_left - 1, to + index * out.byte_strides()[axis], from + index * in_stride);
  }
}

}  // namespace

void copy(View const& out, ConstView const& in) {
  if (out.size() == 0 || out.dtype().size() == 0) return;
  copy_axis(out, in, out.rank(), static_cast<std::byte*>(out.data()),
            static_cast<std::byte const*>(in.data()));
}

}  // namespace transom::reference
