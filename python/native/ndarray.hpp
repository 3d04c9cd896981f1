// What a small call needs of NumPy's C interface, which has the same layout in NumPy 1 and 2. The buffer
// protocol would take as long as the rest of such a call, and NumPy's headers would be one more thing to
// install.
#pragma once

#include <nanobind/nanobind.h>

#include "transom/view.hpp"

namespace transom::python {

namespace nb = nanobind;

/// The start of an object of exactly `numpy.ndarray`.
struct NumPyArray {
  PyObject head;
  void* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  PyObject* dtype;
  int flags;

  static NumPyArray const& of(nb::handle array) { return *reinterpret_cast<NumPyArray const*>(array.ptr()); }

  /// The highest flag is for arrays that would warn.
  [[nodiscard]] bool is_writable() const { return (flags & 0x400) != 0 && flags >= 0; }
};

/// `numpy.empty`, by way of the capsule that has NumPy's table of functions.
class NumPyAllocator {
 public:
  explicit NumPyAllocator(nb::handle capsule) {
    auto* const table = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
    if (table == nullptr) throw nb::python_error();
    type_ = table[2];
    new_from_descr_ = reinterpret_cast<decltype(new_from_descr_)>(table[94]);
  }

  [[nodiscard]] bool makes(nb::handle object) const { return Py_TYPE(object.ptr()) == type_; }

  nb::object operator()(Dims const& shape, nb::handle dtype) const {
    PyObject* const array = new_from_descr_(type_, dtype.inc_ref().ptr(), static_cast<int>(shape.size()),
                                            shape.begin(), nullptr, nullptr, 0, nullptr);
    if (array == nullptr) throw nb::python_error();
    return nb::steal(array);
  }

 private:
  void* type_;
  PyObject* (*new_from_descr_)(void* type, PyObject* dtype, int rank, std::int64_t const* shape,
                               std::int64_t const* strides, void* data, int flags, PyObject* like);
};

}  // namespace transom::python
