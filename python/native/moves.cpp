#include "python/native/module.hpp"

#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>
#include <vector>

#include "core/overlap.hpp"
#include "exec/device/memory.hpp"
#include "exec/operation.hpp"
#include "os/fail.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"
#include "transom/copy.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom::python {
namespace {

/// Those bytes of every record, with the field's own axes last.
View view_of_field(View const& records, Field const& field) {
  Dims shape = records.shape();
  Dims strides = records.byte_strides();
  for (auto const& [extent, stride] : field.axes) {
    shape.push_back(extent);
    strides.push_back(stride);
  }
  return {static_cast<std::byte*>(records.data()) + field.offset, DType::opaque(field.size), shape, strides,
          records.device()};
}

/// As `copy`, but it writes no byte outside the fields.
void copy_fields(View const& out, View in, std::vector<Field> const& fields, Options const& options) {
  exec::check_devices("copy", out, in);
  exec::check_broadcast("copy", out, in);
  if (out.size() == 0) return;
  LoopNest const nest = make_copy_nest(out, in);
  exec::check_no_self_overlap("copy", out, nest);
  if (same_elements(nest.output(), nest.input())) return;
  // Writing one field could change what another is still to read.
  std::optional<device::Scratch> scratch;
  if (overlap_between(nest.extents, nest.output(), nest.input()) != Overlap::none) {
    View const saved(scratch.emplace(in.size() * in.dtype().size(), in.device(), options).data(), in.dtype(),
                     in.shape(), in.device());
    copy(saved, std::exchange(in, saved), options);
  }
  std::vector<std::pair<View, View>> copies;
  copies.reserve(fields.size());
  for (Field const& field : fields) copies.emplace_back(view_of_field(out, field), view_of_field(in, field));
  for (auto const& [to, from] : copies) copy(to, from, options);
}

void copy_array(std::string_view operation, Array const& out, Array const& in, Place const& place) {
  check_writable(operation, out);
  if (in.type_name != out.type_name) {
    wrong_type("{}: the output is {} but the input is {}, and a copy never casts", operation, out.type_name,
               in.type_name);
  }
  check_packing(operation, out);
  check_packing(operation, in);
  try {
    run_at(place, {}, [&](Options const& options) {
      return out.fields ? copy_fields(out.view, in.view, *out.fields, options)
                        : copy(out.view, in.view, options);
    });
  } catch (Error const& error) {
    std::string_view const own_name = "copy";
    std::string_view const message = error.what();
    if (!message.starts_with(own_name)) throw;
    fail(error.code(), "{}{}", operation, message.substr(own_name.size()));
  }
}

/// `array` takes the new shape just when its data does.
void permute_array(Array& array, nb::handle axes, Place const& place) {
  if (!array.writable) fail(ErrorCode::invalid_argument, "transpose_inplace: the array is read-only");
  Axes const order = axes.is_none() ? Axes::all() : to_dims(axes);
  View const source = transposed(array, axes).view;
  View const result(source.data(), source.dtype(), source.shape(), source.device());
  run_at(place, {}, [&](Options const& options) {
    if (array.fields) {
      copy_fields(result, source, *array.fields, options);
    } else {
      transpose_inplace(array.view, order, options);
    }
    array.view = result;
  });
}

}  // namespace

void bind_moves(nb::module_& module) {
  module.def("copy", &copy_array);
  module.def("transpose_inplace", &permute_array, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace transom::python
