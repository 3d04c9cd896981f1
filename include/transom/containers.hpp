// Views of the standard containers, of `mdspan` and of Eigen's matrices. Each is recognised by its members,
// so none of their headers is needed here. A view owns nothing, so the elements must outlive it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "transom/view.hpp"

namespace transom {
namespace detail {

/// The elements at `data()`, if that is a pointer.
template <class Container, class Pointer = decltype(std::declval<Container&>().data())>
using ElementOf = std::enable_if_t<std::is_pointer_v<Pointer>, std::remove_pointer_t<Pointer>>;

template <class Container, class = void>
inline constexpr bool is_eigens = false;
template <class Container>
inline constexpr bool is_eigens<Container, std::void_t<decltype(std::declval<Container&>().rowStride())>> =
    true;

/// Those of a vector, an array or a span.
template <class Range, class = decltype(std::declval<Range&>().begin())>
using RangeElement = std::enable_if_t<!is_eigens<Range>, ElementOf<Range>>;

template <class Void>
BasicView<Void> of_size(std::size_t size, BasicView<Void> const& made) {
  if (static_cast<std::size_t>(made.size()) == size) return made;
  throw Error(ErrorCode::invalid_argument, "view: a container of " + std::to_string(size) +
                                               " elements cannot have the shape " + to_string(made.shape()));
}

template <class Span, std::size_t... Axis>
auto view_of_mdspan(Span const& span, Device device, std::index_sequence<Axis...> /*axes*/) {
  auto const first = span.empty() ? 0 : span.mapping()((Axis * 0)...);
  return view(span.data_handle() + first, Dims{span.extent(Axis)...}, Dims{span.stride(Axis)...}, device);
}

}  // namespace detail

/// A `std::vector`, `std::array` or `std::span`, with one axis.
template <class Range>
ViewOf<detail::RangeElement<Range>> view(Range&& range, Device device = {}) {
  return view(range.data(), {range.size()}, device);
}

/// The same in row-major (C) order. It throws unless the shape has just as many elements.
template <class Range>
ViewOf<detail::RangeElement<Range>> view(Range&& range, Dims const& shape, Device device = {}) {
  return detail::of_size(range.size(), view(range.data(), shape, device));
}

/// The same in column-major (Fortran) order.
template <class Range>
ViewOf<detail::RangeElement<Range>> column_major(Range&& range, Dims const& shape, Device device = {}) {
  return detail::of_size(range.size(), column_major(range.data(), shape, device));
}

/// An `mdspan` of the standard library, of CUDA's or of Kokkos.
template <class Span, class = decltype(std::declval<Span const&>().data_handle())>
ViewOf<typename Span::element_type> view(Span const& span, Device device = {}) {
  static_assert(Span::is_always_strided(), "only a layout with strides can be viewed");
  static_assert(std::is_same_v<typename Span::reference, typename Span::element_type&>,
                "a view would bypass what this accessor does to each element");
  return detail::view_of_mdspan(span, device, std::make_index_sequence<Span::rank()>());
}

/// An Eigen matrix or array, or a block, map or transpose of one. A vector has two axes, as it has in Eigen.
template <class Matrix, class = std::enable_if_t<detail::is_eigens<Matrix>>, class = void>
ViewOf<detail::ElementOf<Matrix>> view(Matrix&& matrix, Device device = {}) {
  return view(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()},
              device);
}

}  // namespace transom
