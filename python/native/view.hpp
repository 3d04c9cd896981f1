// An array of any Python library, as the engine sees it.
#pragma once

#include <fmt/core.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "transom/view.hpp"

namespace transom::python {

namespace nb = nanobind;

/// A dtype with its library's name for it, which tells opaque ones of one size apart.
struct NamedType {
  /// A name that is not a number's makes an opaque dtype of `size` bytes.
  NamedType(std::string type_name, std::size_t size);

  DType dtype;
  std::string name;
};

/// Bytes that belong to a record: `size` of them from `offset`, repeated along the axes of a subarray.
struct Field {
  std::int64_t offset;
  std::size_t size;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;  ///< Extents and byte strides.
};

struct Array {
  View view;
  std::string type_name;
  bool writable;
  nb::object owner;  ///< Keeps the memory alive.
  /// For records with gaps, all that may be written. The gaps can be the fields of another view.
  std::optional<std::vector<Field>> fields = std::nullopt;
};

template <class... Arguments>
[[noreturn]] void wrong_type(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::type_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

/// In C order.
bool is_contiguous(View const& view);

void check_writable(std::string_view operation, Array const& out);

/// A packed dtype has several values in each byte, along the last axis. Moving bytes moves those values only
/// if that axis stays last, and was last in memory. This refuses a view in which it is not.
void check_packing(std::string_view operation, Array const& array);

/// `axes` may be None. It refuses to move the last axis of a packed dtype.
Array transposed(Array const& array, nb::handle axes);

/// Takes anything with `__index__`, or a sequence of such.
Dims to_dims(nb::handle sequence);
nb::tuple to_tuple(Dims const& dims);

void bind_views(nb::module_& module);

}  // namespace transom::python
