// transom._core, which is private to the package. python/transom/_core.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "gpu/runtime/library_search.hpp"
#include "io/byte_size.hpp"
#include "python/native/module.hpp"
#include "python/native/place.hpp"
#include "python/native/shortcut.hpp"
#include "python/native/view.hpp"
#include "transom/error.hpp"
#include "transom/threads.hpp"
#include "transom/transom.h"

namespace transom::python {
namespace {

PyObject* exception_for(ErrorCode code) {
  if (code == ErrorCode::invalid_argument) return PyExc_ValueError;
  return code == ErrorCode::out_of_memory ? PyExc_MemoryError : PyExc_RuntimeError;
}

void translate(std::exception_ptr const& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (Error const& error) {
    PyErr_SetString(exception_for(error.code()), error.what());
  }
}

auto usable_devices() {
  std::vector<std::tuple<std::string, std::string, std::string, std::int64_t>> found;
  without_gil([&] {
    for (device::BackEnd const& back_end : device::back_ends()) {
      for (device::DeviceInfo const& info : back_end.devices)
        found.emplace_back(to_string(info.device), info.name, info.architecture, info.memory_bytes);
    }
  });
  return found;
}

Device choose_device(std::string_view name) {
  Device chosen;
  without_gil([&] { chosen = device::choose(name); });
  return chosen;
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // A daemon thread may rightly hold a view at exit.
  nb::register_exception_translator(translate);
  bind_views(module);
  bind_places(module);
  bind_dlpack(module);
  bind_moves(module);
  bind_computations(module);
  bind_shortcuts(module);
  bind_exchange(module);
  bind_xla(module);
  module.attr("version") = transom_version();
  module.def("devices", &usable_devices);
  module.def("choose_device", &choose_device);
  module.def("parse_byte_size", &io::parse_byte_size);
  module.def("num_threads", &num_threads);
  module.def("set_num_threads", &set_num_threads);
  module.def("set_python_path", &gpu::set_python_path);
}

}  // namespace
}  // namespace transom::python

NB_MODULE(_core, module) { transom::python::bind(module); }
