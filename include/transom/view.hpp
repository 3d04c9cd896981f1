// A view is a pointer, a dtype, a shape, byte strides and a device. It owns nothing, and permuting it is
// free.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "transom/device.hpp"
#include "transom/dims.hpp"
#include "transom/dtype.hpp"
#include "transom/export.h"

namespace transom {

/// `Void` is `void` for a view that can be written, `void const` for one that cannot.
template <class Void>
class TRANSOM_API BasicView {
 public:
  /// A dense array in row-major (C) order.
  BasicView(Void* data, DType dtype, Dims const& shape, Device device = {});

  /// Any layout. `data` points at the element whose indices are all 0; strides may be zero or negative.
  BasicView(Void* data, DType dtype, Dims const& shape, Dims const& byte_strides, Device device = {});

  /// A `View` converts to a `ConstView`.
  template <class Other, class = std::enable_if_t<std::is_const_v<Void> && !std::is_const_v<Other>>>
  BasicView(BasicView<Other> const& other) noexcept
      : data_(other.data()),
        dtype_(other.dtype()),
        device_(other.device()),
        shape_(other.shape()),
        byte_strides_(other.byte_strides()) {}

  [[nodiscard]] Void* data() const noexcept { return data_; }
  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  [[nodiscard]] Device device() const noexcept { return device_; }
  [[nodiscard]] Dims const& shape() const noexcept { return shape_; }
  [[nodiscard]] Dims const& byte_strides() const noexcept { return byte_strides_; }
  [[nodiscard]] std::size_t rank() const noexcept { return shape_.size(); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const noexcept;

  /// The axes reversed, as NumPy's `.T`.
  [[nodiscard]] BasicView transposed() const;
  /// Axis `i` of the result is axis `axes[i]` of this view, as NumPy's `transpose`. -1 is the last axis.
  [[nodiscard]] BasicView transposed(Dims const& axes) const;

 private:
  Void* data_;
  DType dtype_;
  Device device_;
  Dims shape_;
  Dims byte_strides_;
};

extern template class BasicView<void>;
extern template class BasicView<void const>;

using View = BasicView<void>;
using ConstView = BasicView<void const>;

/// `ConstView` for a const `T`, else `View`.
template <class T>
using ViewOf = std::conditional_t<std::is_const_v<T>, ConstView, View>;

/// Strides in elements, as strides in bytes. Throws if one overflows.
TRANSOM_API Dims to_byte_strides(Dims const& strides, DType dtype);

/// A dense array in row-major (C) order.
template <class T>
ViewOf<T> view(T* data, Dims const& shape, Device device = {}) {
  return {data, dtype_of<T>(), shape, device};
}

/// An array whose strides are given in elements.
template <class T>
ViewOf<T> view(T* data, Dims const& shape, Dims const& strides, Device device = {}) {
  return {data, dtype_of<T>(), shape, to_byte_strides(strides, dtype_of<T>()), device};
}

/// A dense array in column-major (Fortran) order.
template <class T>
ViewOf<T> column_major(T* data, Dims shape, Device device = {}) {
  std::reverse(shape.begin(), shape.end());
  return view(data, shape, device).transposed();
}

/// A BLAS matrix: each column starts `leading_dimension` elements after the one before.
template <class T>
ViewOf<T> column_major(T* data, Dims const& shape, std::int64_t leading_dimension, Device device = {}) {
  if (shape.size() != 2 || leading_dimension < shape[0]) {
    throw Error(ErrorCode::invalid_argument,
                "column_major: a leading dimension of " + std::to_string(leading_dimension) +
                    " needs a matrix of at most that many rows, but the shape is " + to_string(shape));
  }
  return view(data, shape, {1, leading_dimension}, device);
}

}  // namespace transom
