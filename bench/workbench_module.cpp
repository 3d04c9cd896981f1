// The workbench as C functions, which workbench.py loads so that peers are checked and timed by the very code
// that scores Transom. Not installed, and no part of the API.
#include <exception>
#include <stdexcept>
#include <string>

#include "bench/workbench.hpp"
#include "device/choice.hpp"
#include "device/inventory.hpp"
#include "os/fail.hpp"
#include "transom/export.h"
#include "transom/threads.hpp"

namespace {

using transom::bench::Workbench;

/// Null if `body` succeeds; else its message, which lasts until the next call.
template <class Body>
char const* message_from(Body const& body) {
  static std::string message;
  try {
    body();
    return nullptr;
  } catch (std::exception const& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

extern "C" {

struct WorkbenchHandle {
  Workbench* workbench;
  void const* input;
  void const* host_input;
  void* output;
};

TRANSOM_API int workbench_threads() { return transom::num_threads(); }

TRANSOM_API char const* workbench_hardware(char const* device, char const** name) {
  static std::string hardware;
  return message_from([&] {
    hardware = transom::device::describe(transom::device::choose(device)).name;
    *name = hardware.c_str();
  });
}

/// The workbench lasts as long as the process.
TRANSOM_API char const* workbench_open(char const* device, std::size_t max_bytes, WorkbenchHandle* handle) {
  return message_from([&] {
    auto* const workbench = new Workbench(transom::device::choose(device), max_bytes);
    *handle = {workbench, workbench->input(), workbench->host_input(), workbench->output()};
  });
}

/// `table` holds one case. `run` returns false, and `finish` null, if the peer failed.
TRANSOM_API char const* workbench_measure(WorkbenchHandle const* handle, char const* table, bool (*run)(int),
                                          void const* (*finish)(), transom::bench::Timing* timing) {
  auto const require = [](bool succeeded) {
    if (!succeeded) transom::fail(transom::ErrorCode::device_failure, "the peer failed");
  };
  return message_from([&] {
    transom::bench::Case const item = transom::bench::parse_cases(table, "the case").front();
    transom::bench::Contender peer;
    peer.run = [&](int count) { require(run(count)); };
    peer.finish = [&] {
      void const* const result = finish();
      require(result != nullptr);
      return result;
    };
    if (auto const fault = handle->workbench->find_fault(item, peer)) throw std::runtime_error(*fault);
    *timing = handle->workbench->time(item, peer);
  });
}

}  // extern "C"
