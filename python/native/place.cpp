#include "python/native/place.hpp"

#include <unistd.h>

#include <exception>
#include <unordered_map>

#include "exec/device/stream.hpp"
#include "transom/error.hpp"

namespace transom::python {
namespace {

/// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its stack,
/// which would abort the process at the first `noexcept` frame. From 3.14 it parks the thread, and so does
/// this.
template <class Take>
void take_gil(Take const& take) {
  try {
    take();
  } catch (...) {
    for (;;) ::pause();
  }
}

template <class Work>
void with_gil(Work const& work) {
  PyGILState_STATE state = PyGILState_LOCKED;
  take_gil([&] { state = PyGILState_Ensure(); });
  work();
  PyGILState_Release(state);
}

/// Its functions are called without the GIL. It is made and destroyed with it.
class PythonAllocator final : public Allocator {
 public:
  explicit PythonAllocator(nb::handle function) : function_(function) {}

  void* allocate(std::size_t bytes, Device /*device*/, void* /*stream*/) override {
    void* memory = nullptr;
    with_gil([&] {
      try {
        nb::object const answer = function_(bytes);
        auto const address = nb::cast<std::uintptr_t>(answer[1]);
        owners_.emplace(address, answer);
        memory = reinterpret_cast<void*>(address);
      } catch (std::exception const&) {
        failure_ = std::current_exception();
      }
    });
    return memory;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/,
                  void* /*stream*/) noexcept override {
    with_gil([&] { owners_.erase(reinterpret_cast<std::uintptr_t>(memory)); });
  }

  /// The library's own exception, if it refused: callers catch `torch.OutOfMemoryError` by that name.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  nb::handle function_;
  std::unordered_map<std::uintptr_t, nb::object> owners_;
  std::exception_ptr failure_;
};

}  // namespace

void without_gil(std::function<void()> const& work) {
  std::exception_ptr failure;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    work();
  } catch (std::exception const&) {
    failure = std::current_exception();
  }
  take_gil([&] { PyEval_RestoreThread(thread); });
  if (failure) std::rethrow_exception(failure);
}

void run_at(Place const& place, Options options, std::function<void(Options const&)> const& work) {
  PythonAllocator allocator(place.scratch);
  options.stream = reinterpret_cast<void*>(place.stream);
  // The library's memory is on the arrays' device, and a matmul that moves to another needs it there.
  bool const moves = options.device && *options.device != place.device;
  if (!place.scratch.is_none() && !moves) options.allocator = &allocator;
  auto const work_and_wait = [&] {
    work(options);
    if (place.waits) device::synchronize(place.device, options.stream);
  };
  try {
    without_gil(std::cref(work_and_wait));
  } catch (Error const&) {
    allocator.rethrow_failure();
    throw;
  }
}

void bind_places(nb::module_& module) {
  nb::class_<Place>(module, "Place")
      .def(nb::init<Device, std::uintptr_t, nb::object>(), nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("device", &Place::device)
      .def_ro("stream", &Place::stream)
      .def_rw("waits", &Place::waits);
}

}  // namespace transom::python
