// Reads and allocates the arrays of NumPy, PyTorch and CuPy, where nothing about them needs care.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/loop_nest.hpp"
#include "exec/operation.hpp"
#include "python/native/ndarray.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"

namespace transom::python {

struct NewArray {
  Dims shape;
  DType dtype;
  nb::object element;  ///< The library's own dtype.
};

/// The methods of a `Library` of python/transom/_library.py, bound once.
struct Reader {
  nb::object element_type;
  nb::object own_dtype;
  nb::object describe;  ///< None for NumPy.
  nb::object place;
  nb::object allocate;
  std::optional<NumPyAllocator> numpy = {};
  /// What `element_type` has said of each of the library's dtypes, which this keeps alive.
  std::unordered_map<PyObject*, std::pair<nb::object, std::optional<DType>>> elements = {};

  std::optional<DType> dtype_of(nb::handle element) {
    if (auto const found = elements.find(element.ptr()); found != elements.end()) return found->second.second;
    nb::object const named = element_type(element);
    std::optional<DType> const dtype =
        named.is_none() ? std::nullopt : std::optional(nb::cast<NamedType const&>(named).dtype);
    if (elements.size() >= 256) std::exchange(elements, {});
    elements[element.ptr()] = {nb::borrow(element), dtype};
    return dtype;
  }
};

/// By the exact type of an array. Nothing here is ever freed, since the interpreter ends first.
inline auto& readers() {
  static auto& all = *new std::unordered_map<PyTypeObject*, Reader*>;
  return all;
}

inline void add_library(nb::handle library, nb::iterable const& types) {
  auto* const reader =
      new Reader{library.attr("element_type"), library.attr("own_dtype"), library.attr("describe"),
                 library.attr("plain_place"), library.attr("allocate")};
  if (reader->describe.is_none()) reader->numpy.emplace(reader->allocate);
  for (nb::handle const type : types)
    readers()[reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr())] = reader;
}

/// The arrays of one call, which must be one library's and on one device.
class PlainArrays {
 public:
  static constexpr std::size_t most = 16;

  PlainArrays() = default;
  PlainArrays(PlainArrays const&) = delete;
  PlainArrays& operator=(PlainArrays const&) = delete;

  /// Null if it is not plain.
  View const* add(nb::handle array, bool is_written) {
    auto const found = readers().find(Py_TYPE(array.ptr()));
    if (found == readers().end() || (reader_ != nullptr && reader_ != found->second) || count_ == most)
      return nullptr;
    if (reader_ == nullptr) like_ = array;
    reader_ = found->second;
    View const* const view = reader_->numpy ? add_numpy(array, is_written) : add_described(array, is_written);
    return view != nullptr && view->device() == views_.items[0].device() ? view : nullptr;
  }

  /// A result in C order, on the device of the others.
  std::pair<nb::object, View const*> add_new(NewArray const& kind) {
    if (reader_->numpy) {
      nb::object array = (*reader_->numpy)(kind.shape, kind.element);
      View const* const view = put(NumPyArray::of(array).data, kind.dtype, kind.shape);
      return {std::move(array), view};
    }
    nb::object const made = reader_->allocate(to_tuple(kind.shape), kind.element, like_);
    return {made[0], put(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(made[1])), kind.dtype, kind.shape,
                         views_.items[0].device())};
  }

  void run(Options const& options, std::function<void(Options const&)> const& work) const {
    if (reader_->numpy) return without_gil([&] { work(options); });
    nb::object const place = reader_->place(like_);
    run_at(nb::cast<Place const&>(place), options, work);
  }

  [[nodiscard]] Reader* reader() const { return reader_; }
  [[nodiscard]] std::size_t room() const { return most - count_; }
  /// The library's own dtype of the last array.
  [[nodiscard]] nb::object const& element() const { return element_; }

 private:
  View const* put(auto const&... arguments) {
    return std::construct_at(&views_.items[count_++], arguments...);
  }

  View const* add_numpy(nb::handle array, bool is_written) {
    if (!reader_->numpy->makes(array)) return is_written ? nullptr : add_numpy_scalar(array);
    NumPyArray const& given = NumPyArray::of(array);
    element_ = nb::borrow(given.dtype);
    std::optional<DType> const dtype = reader_->dtype_of(element_);
    if (!dtype || (is_written && !given.is_writable())) return nullptr;
    return put(given.data, *dtype, Dims(given.shape, given.shape + given.rank),
               Dims(given.strides, given.strides + given.rank));
  }

  View const* add_numpy_scalar(nb::handle scalar) {
    element_ = scalar.attr("dtype");
    std::optional<DType> const dtype = reader_->dtype_of(element_);
    Py_buffer buffer;
    if (PyObject_GetBuffer(scalar.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
    void* const data = buffer.buf;
    PyBuffer_Release(&buffer);
    return dtype ? put(data, *dtype, Dims()) : nullptr;
  }

  View const* add_described(nb::handle array, bool is_written) {
    nb::object const parts = reader_->describe(array, is_written);
    if (parts.is_none()) return nullptr;
    auto const part = [&](int at) { return nb::handle(NB_TUPLE_GET_ITEM(parts.ptr(), at)); };
    element_ = nb::borrow(part(0));
    std::optional<DType> const dtype = reader_->dtype_of(element_);
    if (!dtype) return nullptr;
    Dims const shape = to_dims(part(2));
    Dims strides = to_dims(part(3));
    if (!part(5).is_none()) {
      // Strides count elements, and the storage may be too short for them.
      auto const size = static_cast<std::int64_t>(dtype->size());
      strides = to_byte_strides(strides, *dtype);
      if (std::ranges::count(shape, 0) == 0 &&
          byte_range(shape, {nullptr, size, strides}).end > nb::cast<std::int64_t>(part(5)))
        return nullptr;
    }
    return put(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(part(1))), *dtype, shape, strides,
               nb::cast<Device>(part(4)));
  }

  Reader* reader_ = nullptr;
  nb::handle like_;
  nb::object element_;
  exec::LocalItems<View, most> views_;
  std::size_t count_ = 0;
};

}  // namespace transom::python
