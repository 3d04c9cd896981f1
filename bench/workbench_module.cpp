// The workbench as C functions, which workbench.py loads so that other libraries are checked and timed by the
// very code that scores Transom. Not installed, and no part of the API.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "bench/case_table.hpp"
#include "bench/workbench.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "os/fail.hpp"
#include "transom/export.h"
#include "transom/threads.hpp"

namespace {

using transom::bench::Case;
using transom::bench::ExpressionCase;
using transom::bench::MatmulCase;
using transom::bench::parse_cases;
using transom::bench::Workbench;

ExpressionCase parse_expression_case(char const* table) {
  auto const cases = parse_cases(table, "the case");
  if (auto const* const matmuls = std::get_if<std::vector<MatmulCase>>(&cases)) return matmuls->front();
  return std::get<std::vector<ExpressionCase>>(cases).front();
}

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

/// `table` holds one expression or matmul. Gives JSON, which lasts until the next call.
TRANSOM_API char const* workbench_layout(char const* table, char const** json) {
  static std::string layout;
  return message_from([&] {
    ExpressionCase const item = parse_expression_case(table);
    std::vector<std::size_t> offsets;
    offsets.reserve(item.operands.size());
    for (ExpressionCase::Array const& operand : item.operands) offsets.push_back(operand.offset);
    layout = fmt::format(R"({{"offsets": [{}], "dtype": "{}", "shape": [{}], "buffer_bytes": {}}})",
                         fmt::join(offsets, ", "), to_string(item.result.dtype),
                         fmt::join(item.result.shape, ", "), item.buffer_bytes());
    *json = layout.c_str();
  });
}

TRANSOM_API char const* workbench_load(WorkbenchHandle const* handle, char const* table) {
  return message_from([&] { handle->workbench->load(parse_expression_case(table)); });
}

/// `table` holds one case of any kind. `run` returns false, and `finish` null, if the other library failed.
TRANSOM_API char const* workbench_measure(WorkbenchHandle const* handle, char const* table, bool (*run)(int),
                                          void const* (*finish)(), transom::bench::Timing* timing) {
  auto const require = [](bool succeeded) {
    if (!succeeded) transom::fail(transom::ErrorCode::device_failure, "the peer failed");
  };
  return message_from([&] {
    transom::bench::Contender peer;
    peer.run = [&](int count) { require(run(count)); };
    peer.finish = [&] {
      void const* const result = finish();
      require(result != nullptr);
      return result;
    };
    Workbench const& workbench = *handle->workbench;
    auto const cases = parse_cases(table, "the case");
    if (auto const* const matmuls = std::get_if<std::vector<MatmulCase>>(&cases)) {
      if (auto const fault = workbench.find_fault(matmuls->front(), peer)) throw std::runtime_error(*fault);
      *timing = workbench.time_library(matmuls->front(), peer);
      return;
    }
    auto const* const permutations = std::get_if<std::vector<Case>>(&cases);
    auto const fault = permutations != nullptr
                           ? workbench.find_fault(permutations->front(), peer)
                           : workbench.find_library_fault(parse_expression_case(table), peer);
    if (fault) throw std::runtime_error(*fault);
    *timing = workbench.time(std::visit([](auto const& list) { return list.front().bytes(); }, cases), peer);
  });
}

}  // extern "C"
