// A view is checked once, when it is made: after that, no size or offset computed from it can overflow.
#include "transom/view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>

#include "core/addressable.hpp"
#include "core/dtypes.hpp"
#include "os/fail.hpp"

namespace transom {
namespace {

bool is_empty(Dims const& shape) { return std::ranges::find(shape, 0) != shape.end(); }

void check_shape(Dims const& shape, DType dtype) {
  if (!is_valid(dtype)) fail(ErrorCode::invalid_argument, "view: there is no dtype of {}", to_string(dtype));
  for (std::int64_t const extent : shape) {
    if (extent < 0) fail(ErrorCode::invalid_argument, "view: shape {} is negative", to_string(shape));
  }
  if (!is_addressable(shape, dtype.size())) {
    fail(ErrorCode::invalid_argument, "view: shape {} of {} is too large to address", to_string(shape),
         to_string(dtype));
  }
}

void check_strides(Dims const& shape, Dims const& strides) {
  if (strides.size() != shape.size()) {
    fail(ErrorCode::invalid_argument, "view: shape {} has {} axes, but there are {} strides",
         to_string(shape), shape.size(), strides.size());
  }
  if (is_empty(shape)) return;
  std::int64_t span = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    bool const overflow = __builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach);
    if (overflow || reach > max_view_bytes - span || reach < span - max_view_bytes) {
      fail(ErrorCode::invalid_argument, "view: shape {} with byte strides {} is too large to address",
           to_string(shape), to_string(strides));
    }
    span += std::abs(reach);
  }
}

void check_data(void const* data, Dims const& shape, DType dtype) {
  if (data == nullptr && dtype.size() != 0 && !is_empty(shape)) {
    fail(ErrorCode::invalid_argument, "view: the data of an array of shape {} is null", to_string(shape));
  }
}

}  // namespace

template <class Void>
BasicView<Void>::BasicView(Void* data, DType dtype, Dims const& shape, Device device)
    : data_(data), dtype_(dtype), device_(device), shape_(shape), byte_strides_(shape) {
  check_shape(shape, dtype);
  check_data(data, shape, dtype);
  auto stride = static_cast<std::int64_t>(dtype.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    byte_strides_[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
}

template <class Void>
BasicView<Void>::BasicView(Void* data, DType dtype, Dims const& shape, Dims const& byte_strides,
                           Device device)
    : data_(data), dtype_(dtype), device_(device), shape_(shape), byte_strides_(byte_strides) {
  check_shape(shape, dtype);
  check_strides(shape, byte_strides);
  check_data(data, shape, dtype);
}

template <class Void>
std::int64_t BasicView<Void>::size() const noexcept {
  std::int64_t count = 1;
  for (std::int64_t const extent : shape_) count *= extent;
  return count;
}

template <class Void>
BasicView<Void> BasicView<Void>::transposed() const {
  BasicView result = *this;
  std::ranges::reverse(result.shape_);
  std::ranges::reverse(result.byte_strides_);
  return result;
}

template <class Void>
BasicView<Void> BasicView<Void>::transposed(Dims const& axes) const {
  if (axes.size() != rank()) {
    fail(ErrorCode::invalid_argument, "transpose: axes {} name {} axes, but shape {} has {}", to_string(axes),
         axes.size(), to_string(shape_), rank());
  }
  auto const count = static_cast<std::int64_t>(rank());
  BasicView result = *this;
  std::bitset<max_rank> seen;
  for (std::size_t to = 0; to < rank(); ++to) {
    if (axes[to] < -count || axes[to] >= count) {
      fail(ErrorCode::invalid_argument, "transpose: axis {} is out of range for shape {}", axes[to],
           to_string(shape_));
    }
    auto const from = static_cast<std::size_t>(axes[to] < 0 ? axes[to] + count : axes[to]);
    if (seen[from])
      fail(ErrorCode::invalid_argument, "transpose: axes {} repeat axis {}", to_string(axes), from);
    seen[from] = true;
    result.shape_[to] = shape_[from];
    result.byte_strides_[to] = byte_strides_[from];
  }
  return result;
}

template class BasicView<void>;
template class BasicView<void const>;

Dims to_byte_strides(Dims const& strides, DType dtype) {
  Dims bytes = strides;
  for (std::int64_t& stride : bytes) {
    if (__builtin_mul_overflow(stride, dtype.size(), &stride)) {
      fail(ErrorCode::invalid_argument, "view: strides {} of {} are too large to address", to_string(strides),
           to_string(dtype));
    }
  }
  return bytes;
}

std::string to_string(Dims const& dims) {
  return fmt::format("({}{})", fmt::join(dims, ", "), dims.size() == 1 ? "," : "");
}

std::string to_string(Device device) {
  switch (device.kind()) {
    case Device::Kind::cpu:
      return "cpu";
    case Device::Kind::cuda:
      return fmt::format("cuda:{}", device.index());
    case Device::Kind::hip:
      return fmt::format("hip:{}", device.index());
  }
  return fmt::format("device of unknown kind {}", static_cast<int>(device.kind()));
}

}  // namespace transom
