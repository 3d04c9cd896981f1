#include "python/native/view.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <utility>

#include "core/dtypes.hpp"
#include "core/loop_nest.hpp"
#include "os/fail.hpp"

namespace transom::python {
namespace {

/// No format is asked for, since NumPy has none for datetimes or bfloat16.
Array view_of_buffer(nb::handle exporter, NamedType const& type) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(exporter.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  Dims const shape(buffer.shape, buffer.shape + buffer.ndim);
  Dims const strides(buffer.strides, buffer.strides + buffer.ndim);
  void* const data = buffer.buf;
  bool const writable = buffer.readonly == 0;
  PyBuffer_Release(&buffer);
  return {View(data, type.dtype, shape, strides), type.name, writable, nb::borrow(exporter)};
}

Array view_at(nb::handle owner, std::uintptr_t address, NamedType const& type, nb::handle shape,
              nb::handle strides, bool in_bytes, Device device) {
  Dims const byte_strides = in_bytes ? to_dims(strides) : to_byte_strides(to_dims(strides), type.dtype);
  auto* const data = reinterpret_cast<void*>(address);
  return {View(data, type.dtype, to_dims(shape), byte_strides, device), type.name, true, nb::borrow(owner)};
}

/// For an array that begins `offset` elements into a storage of `bytes`, and may need more than that.
Array view_in_storage(nb::handle owner, std::uintptr_t address, NamedType const& type, nb::handle shape,
                      nb::handle strides, Device device, std::string_view what, std::int64_t offset,
                      std::int64_t bytes) {
  auto const size = static_cast<std::int64_t>(type.dtype.size());
  Dims const extents = to_dims(shape);
  ConstView const layout(&size, type.dtype, extents, to_byte_strides(to_dims(strides), type.dtype));
  if (layout.size() != 0) {
    std::int64_t const needed =
        offset * size + byte_range(extents, {nullptr, size, layout.byte_strides()}).end;
    if (address == 0 || std::cmp_equal(address, offset * size)) bytes = 0;  // The storage is at null.
    if (needed > bytes)
      fail(ErrorCode::invalid_argument, "{} needs {} bytes of storage, but has {}", what, needed, bytes);
  }
  View const view(reinterpret_cast<void*>(address), type.dtype, extents, layout.byte_strides(), device);
  return {view, type.name, true, nb::borrow(owner)};
}

void keep_to_fields(Array& array, nb::handle fields) {
  std::vector<Field>& kept = array.fields.emplace();
  for (nb::handle const field : fields) {
    kept.push_back({nb::cast<std::int64_t>(field[0]), nb::cast<std::size_t>(field[1]),
                    nb::cast<decltype(Field::axes)>(field[2])});
  }
}

/// PyTorch's names for them end in the number of values, as in float4_e2m1fn_x2 and bits2x4.
bool is_packed(Array const& array) {
  std::string_view const name = array.type_name;
  return array.view.dtype() == DType::opaque(1) &&
         (name.ends_with("x2") || name.ends_with("x4") || name.ends_with("x8"));
}

[[noreturn]] void refuse_packed(std::string_view operation, Array const& array) {
  fail(ErrorCode::invalid_argument,
       "{}: {} packs several values into each byte along the last axis, so that axis must stay last; unpack "
       "the values, or view the array as uint8 to move whole bytes",
       operation, array.type_name);
}

}  // namespace

bool is_contiguous(View const& view) {
  auto expected = static_cast<std::int64_t>(view.dtype().size());
  for (std::size_t axis = view.rank(); axis-- > 0;) {
    if (view.shape()[axis] != 1 && view.byte_strides()[axis] != expected) return view.size() == 0;
    expected *= view.shape()[axis];
  }
  return true;
}

NamedType::NamedType(std::string type_name, std::size_t size)
    : dtype(parse_dtype(type_name).value_or(DType::opaque(size))), name(std::move(type_name)) {}

void check_writable(std::string_view operation, Array const& out) {
  if (!out.writable) fail(ErrorCode::invalid_argument, "{}: the output is read-only", operation);
}

void check_packing(std::string_view operation, Array const& array) {
  View const& view = array.view;
  if (!is_packed(array) || view.rank() < 2 || view.size() == 0) return;
  std::size_t const last = view.rank() - 1;
  for (std::size_t axis = 0; axis < last && view.shape()[last] > 1; ++axis) {
    std::int64_t const stride = view.byte_strides()[axis];
    if (view.shape()[axis] > 1 && stride != 0 && stride < view.byte_strides()[last])
      refuse_packed(operation, array);
  }
}

Array transposed(Array const& array, nb::handle axes) {
  View const& view = array.view;
  Dims const order = axes.is_none() ? Dims() : to_dims(axes);
  Array result{axes.is_none() ? view.transposed() : view.transposed(order), array.type_name, array.writable,
               array.owner};
  if (view.rank() > 1 && is_packed(array)) {
    std::int64_t const last = order.empty() ? 0 : order[order.size() - 1];
    if (last != -1 && last != std::ssize(view.shape()) - 1) refuse_packed("transpose", array);
  }
  return result;
}

Dims to_dims(nb::handle sequence) {
  Dims dims;
  // Arrays and tensors have `__index__` at any rank, but a length only above 0.
  bool const is_one = PyIndex_Check(sequence.ptr()) != 0 && PyObject_Length(sequence.ptr()) < 0;
  if (is_one) PyErr_Clear();
  // A tuple cannot change under an item's `__index__`, as a list could.
  nb::tuple const items = PyTuple_Check(sequence.ptr()) ? nb::borrow<nb::tuple>(sequence)
                          : is_one                      ? nb::make_tuple(sequence)
                                                        : nb::tuple(sequence);
  for (nb::handle const item : items) {
    Py_ssize_t const value = PyNumber_AsSsize_t(item.ptr(), PyExc_ValueError);
    if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    dims.push_back(value);
  }
  return dims;
}

nb::tuple to_tuple(Dims const& dims) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(dims.size())));
  if (!tuple.is_valid()) throw nb::python_error();
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    NB_TUPLE_SET_ITEM(tuple.ptr(), axis, nb::int_(dims[axis]).release().ptr());
  return tuple;
}

void bind_views(nb::module_& module) {
  nb::class_<NamedType>(module, "DType")
      .def(nb::init<std::string, std::size_t>())
      .def_ro("name", &NamedType::name);

  nb::class_<Device>(module, "Device")
      .def_static("cpu", &Device::cpu)
      .def_static("cuda", &Device::cuda)
      .def_static("hip", &Device::hip)
      .def_prop_ro("is_cpu", [](Device device) { return device == Device::cpu(); })
      .def_prop_ro("is_hip", [](Device device) { return device.kind() == Device::Kind::hip; })
      .def("__str__", [](Device device) { return to_string(device); });

  nb::class_<Array>(module, "View")
      .def_prop_ro("shape", [](Array const& array) { return to_tuple(array.view.shape()); })
      .def_prop_ro("strides", [](Array const& array) { return to_tuple(array.view.byte_strides()); })
      .def_prop_ro("dtype",
                   [](Array const& array) { return NamedType(array.type_name, array.view.dtype().size()); })
      .def_ro("owner", &Array::owner)
      .def_prop_ro("is_contiguous", [](Array const& array) { return is_contiguous(array.view); })
      .def_prop_ro("address",
                   [](Array const& array) { return reinterpret_cast<std::uintptr_t>(array.view.data()); })
      .def_prop_ro("has_gaps", [](Array const& array) { return array.fields.has_value(); })
      .def_prop_ro("is_packed", &is_packed)
      .def_prop_ro("is_swapped",
                   [](Array const& array) { return array.type_name.starts_with("byte-swapped"); })
      .def("keep_to_fields", &keep_to_fields)
      .def("transposed", &transposed, nb::arg("axes").none());
  module.def("view_of_buffer", &view_of_buffer);
  module.def("view_at", &view_at);
  module.def("view_in_storage", &view_in_storage);
}

}  // namespace transom::python
