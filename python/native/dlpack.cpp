#include "python/native/module.hpp"

#include <dlpack/dlpack.h>
#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "exec/device/memory.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"

namespace transom::python {
namespace {

/// By DLPack's `DLDataTypeCode`. The first six names end in their number of bits.
constexpr auto type_names =
    std::to_array<std::string_view>({"int", "uint", "float", "handle", "bfloat", "complex", "bool",
                                     "float8_e3m4", "float8_e4m3", "float8_e4m3b11fnuz", "float8_e4m3fn",
                                     "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"});
constexpr std::size_t sized_names = 6;

std::string name_of(nb::dlpack::dtype type) {
  if (type.code >= type_names.size() || type.lanes != 1 || type.bits == 0 || type.bits % 8 != 0) return {};
  std::string_view const name = type_names[type.code];
  return type.code < sized_names ? fmt::format("{}{}", name, type.bits) : std::string(name);
}

nb::dlpack::dtype code_of(NamedType const& type) {
  for (std::size_t code = 0; code < type_names.size(); ++code) {
    nb::dlpack::dtype const candidate{static_cast<std::uint8_t>(code),
                                      static_cast<std::uint8_t>(8 * type.dtype.size()), 1};
    if (name_of(candidate) == type.name) return candidate;
  }
  wrong_type("DLPack has no dtype {}", type.name);
}

Device dlpack_device(int code, int index) {
  if (code == kDLCPU || code == kDLCUDAHost || code == kDLROCMHost) return Device::cpu();
  if (code == kDLCUDA || code == kDLCUDAManaged) return Device::cuda(index);
  if (code == kDLROCM) return Device::hip(index);
  throw nb::value_error(
      fmt::format("the array is on a device of DLPack's type {}, not on a CPU or a CUDA or ROCm GPU", code)
          .c_str());
}

int code_of(Device device) {
  if (device.kind() == Device::Kind::cpu) return kDLCPU;
  return device.kind() == Device::Kind::cuda ? kDLCUDA : kDLROCM;
}

/// CuPy divides a negative byte stride as an unsigned number, so that -4 bytes of float32 come as 2^62 - 1.
Dims byte_strides_of(Dims strides, DType dtype) {
  auto const size = static_cast<std::int64_t>(dtype.size());
  for (std::int64_t& stride : strides) {
    std::uint64_t bytes = 0;
    if (!__builtin_mul_overflow(stride, size, &bytes)) stride = static_cast<std::int64_t>(bytes) / size;
  }
  return to_byte_strides(strides, dtype);
}

template <class Tensor>
Array view_of_tensor(Tensor const& tensor, bool writable) {
  nb::dlpack::dtype const code = tensor.dtype();
  std::string const name = name_of(code);
  if (name.empty())
    wrong_type("DLPack's dtype {} of {} x {} bits is not supported", code.code, code.lanes, code.bits);
  DType const dtype = NamedType(name, code.bits / 8).dtype;
  Dims const shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  Dims const strides(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim());
  View const view(const_cast<void*>(static_cast<void const*>(tensor.data())), dtype, shape,
                  byte_strides_of(strides, dtype), dlpack_device(tensor.device_type(), tensor.device_id()));
  auto kept = std::make_unique<Tensor>(tensor);
  nb::capsule const owner(kept.get(), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  std::ignore = kept.release();
  return {view, name, writable, owner};
}

/// The start of `DLManagedTensorVersioned`, which Debian 12's DLPack is too old for. Only the version has the
/// same place in every version.
struct VersionedHeader {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void* deleter;
  std::uint64_t flags;
};

/// Whether the producer says so. Before version 1 it had no way to.
bool holds_a_copy(nb::handle capsule) {
  constexpr char const* versioned = "dltensor_versioned";
  constexpr std::uint64_t is_copied = 2;
  if (PyCapsule_IsValid(capsule.ptr(), versioned) == 0) return false;
  auto const* const header =
      static_cast<VersionedHeader const*>(PyCapsule_GetPointer(capsule.ptr(), versioned));
  if (header->major != 1) {
    wrong_type("__dlpack__ returned version {}.{} of DLPack, and version 1 was asked for", header->major,
               header->minor);
  }
  return (header->flags & is_copied) != 0;
}

/// With whether it is a copy.
std::pair<Array, bool> view_of_capsule(nb::handle capsule) {
  bool const is_copy = holds_a_copy(capsule);
  if (nb::ndarray<> tensor; nb::try_cast(capsule, tensor, false))
    return {view_of_tensor(tensor, true), is_copy};
  if (nb::ndarray<nb::ro> tensor; nb::try_cast(capsule, tensor, false))
    return {view_of_tensor(tensor, false), is_copy};
  wrong_type("__dlpack__ returned no unused DLPack capsule");
}

Array new_array(nb::handle shape, NamedType const& type, Device device) {
  Dims const dims = to_dims(shape);
  // A view checks that so many bytes can be addressed.
  std::int64_t const elements = ConstView(&dims, type.dtype, dims).size();
  std::unique_ptr<device::LentMemory> memory;
  without_gil([&] { memory = std::make_unique<device::LentMemory>(elements * type.dtype.size(), device); });
  View const view(memory->data(), type.dtype, dims, device);
  nb::capsule const owner(memory.get(), [](void* held) noexcept {
    without_gil([held] { delete static_cast<device::LentMemory*>(held); });
  });
  std::ignore = memory.release();
  return {view, type.name, true, owner};
}

/// Of an array in C order. It has `__dlpack__` and `__dlpack_device__`.
nb::ndarray<nb::array_api> exported(Array const& array) {
  View const& view = array.view;
  std::vector<std::size_t> const shape(view.shape().begin(), view.shape().end());
  return {view.data(),
          shape.size(),
          shape.data(),
          array.owner,
          nullptr,
          code_of(NamedType(array.type_name, view.dtype().size())),
          code_of(view.device()),
          view.device().index()};
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("dlpack_device", &dlpack_device);
  module.def("view_of_capsule", &view_of_capsule);
  module.def("new_array", &new_array);
  module.def("exported", &exported);
}

}  // namespace transom::python
