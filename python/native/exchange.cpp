#include "python/native/module.hpp"

#include <dlfcn.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "mpi/exchange/exchange.hpp"
#include "os/fail.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"

namespace transom::python {
namespace {

/// It calls mpi4py's compiled methods, and runs no Python code. So no signal handler can raise an exception
/// while messages are under way, and leave them without their memory.
class PythonTransport final : public exchange::Transport {
 public:
  /// `communicator` is the class of that name in python/transom/_communicator.py.
  explicit PythonTransport(nb::handle communicator)
      : mpi_(communicator.attr("mpi")),
        comm_(communicator.attr("comm")),
        from_address_(communicator.attr("from_address")),
        rank_(nb::cast<int>(comm_.attr("rank"))),
        size_(nb::cast<int>(comm_.attr("size"))),
        library_(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(communicator.attr("library")))) {
    for (int slot = 0; slot < exchange::slot_count; ++slot) requests_.append(mpi_.attr("Request")());
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool is_gpu_aware(Device device) const override {
    return exchange::says_gpu_aware([this](char const* name) { return ::dlsym(library_, name); }, device);
  }

  void all_gather(std::span<std::byte const> own, std::span<std::byte> all) override {
    nb::gil_scoped_acquire const gil;
    comm_.attr("Allgather")(buffer(own), buffer(all));
  }
  void broadcast(std::span<std::byte> bytes, int root) override {
    nb::gil_scoped_acquire const gil;
    comm_.attr("Bcast")(buffer(bytes), root);
  }
  void minimum(std::span<std::int64_t> values) override {
    nb::gil_scoped_acquire const gil;
    comm_.attr("Allreduce")(mpi_.attr("IN_PLACE"), buffer(std::as_bytes(values), "INT64_T"),
                            mpi_.attr("MIN"));
  }
  void start_send(int slot, std::span<std::byte const> bytes, int peer, int tag) override {
    nb::gil_scoped_acquire const gil;
    requests_[slot] = comm_.attr("Isend")(buffer(bytes), peer, tag);
  }
  void start_receive(int slot, std::span<std::byte> bytes, int peer, int tag) override {
    nb::gil_scoped_acquire const gil;
    requests_[slot] = comm_.attr("Irecv")(buffer(bytes), peer, tag);
  }
  std::optional<int> finished(bool waits) override {
    nb::gil_scoped_acquire const gil;
    nb::object const found = mpi_.attr("Request").attr(waits ? "Waitany" : "Testany")(requests_);
    int const slot = waits ? nb::cast<int>(found) : nb::cast<int>(found[0]);
    return slot == nb::cast<int>(mpi_.attr("UNDEFINED")) ? std::nullopt : std::optional(slot);
  }

 private:
  [[nodiscard]] nb::tuple buffer(std::span<std::byte const> bytes, char const* datatype = "BYTE") const {
    return nb::make_tuple(from_address_(reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size()),
                          mpi_.attr(datatype));
  }

  nb::object mpi_;
  nb::object comm_;
  nb::object from_address_;
  nb::list requests_;
  int rank_;
  int size_;
  void* library_;  ///< mpi4py's module, through which its MPI's symbols are found.
};

/// Calls `collective(arguments)` without the GIL, where `arguments()` is `read()` with it. What Python raises
/// there becomes every rank's error. But the rank that was interrupted, or is exiting, keeps its own
/// exception.
template <class Read, class Collective>
void with_arguments(Read const& read, Collective const& collective) {
  std::exception_ptr interruption;
  auto const arguments = [&] {
    nb::gil_scoped_acquire const gil;
    try {
      return read();
    } catch (nb::python_error const& error) {
      if (!error.matches(PyExc_Exception)) interruption = std::current_exception();
      fail(error.matches(PyExc_MemoryError) ? ErrorCode::out_of_memory : ErrorCode::invalid_argument, "{}",
           interruption ? "it was interrupted" : nb::str(error.value()).c_str());
    }
  };
  try {
    without_gil([&] { collective(arguments); });
  } catch (Error const&) {
    if (interruption) std::rethrow_exception(interruption);
    throw;
  }
}

class PythonExchange {
 public:
  /// `arguments()` gives a `_Layout` of python/transom/mpi.py.
  PythonExchange(nb::handle communicator, nb::callable const& arguments) : transport_(communicator) {
    auto const layout = [&]() -> exchange::Layout {
      nb::object const given = arguments();
      auto const dims = [&](char const* name) { return to_dims(given.attr(name)); };
      return {dims("shape"),
              dims("axes"),
              {dims("source_begin"), dims("source_shape")},
              {dims("target_begin"), dims("target_shape")},
              nb::cast<std::size_t>(given.attr("memory"))};
    };
    with_arguments(layout, [&](auto const& read) { exchange_.emplace(transport_, read); });
  }

  /// `arguments()` gives the views of the output and the input, and their place. It keeps the arrays alive.
  void run(nb::callable const& arguments) {
    nb::object given;
    auto const arrays = [&]() -> exchange::Arrays {
      given = arguments();
      Array const& out = nb::cast<Array const&>(given[0]);
      Array const& in = nb::cast<Array const&>(given[1]);
      check_writable("execute", out);
      check_packing("execute", out);
      check_packing("execute", in);
      if (out.type_name != in.type_name)
        fail(ErrorCode::invalid_argument, "execute: the output is {} but the input is {}", out.type_name,
             in.type_name);
      return {out.view,
              in.view,
              {.stream = reinterpret_cast<void*>(nb::cast<Place const&>(given[2]).stream)},
              std::string(in.type_name)};
    };
    with_arguments(arrays, [&](auto const& read) { exchange_->run(read); });
  }

 private:
  PythonTransport transport_;
  std::optional<exchange::Exchange> exchange_;
};

}  // namespace

void bind_exchange(nb::module_& module) {
  module.def("block_of", [](nb::handle shape, nb::handle grid, std::int64_t rank) {
    auto const [begin, extents] = exchange::block_of(to_dims(shape), to_dims(grid), rank);
    return std::pair(to_tuple(begin), to_tuple(extents));
  });
  nb::class_<PythonExchange>(module, "Exchange")
      .def(nb::init<nb::handle, nb::callable const&>())
      .def("run", &PythonExchange::run);
}

}  // namespace transom::python
