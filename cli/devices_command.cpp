#include "commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdint>
#include <numeric>
#include <vector>

#include "architecture.hpp"
#include "arrays/computation.hpp"
#include "console.hpp"
#include "cpu/copy/copy.hpp"
#include "cpu/matmul/blas.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "gpu/runtime/queue.hpp"
#include "transom/threads.hpp"

namespace transom::cli {
namespace {

using device::BackEnd;
using device::DeviceInfo;
using Json = nlohmann::ordered_json;

std::vector<BackEnd> find_back_ends(std::string const& device_name) {
  if (device_name == "auto") return device::back_ends();
  Device const chosen = device::choose(device_name);
  BackEnd back_end = device::back_end(chosen.kind());
  std::erase_if(back_end.devices, [&](DeviceInfo const& info) { return info.device != chosen; });
  return {back_end};
}

bool is_usable(BackEnd const& back_end) { return back_end.why_absent.empty(); }

/// Large enough for the tiled kernels, and odd so that they have edges.
void try_transpose(Device device) {
  constexpr int rows = 1021;
  constexpr int columns = 769;
  std::vector<std::uint32_t> matrix(std::size_t{rows} * columns);
  std::iota(matrix.begin(), matrix.end(), 0);
  SharedOptions options;
  options.verify = true;
  Report report{.device = device};
  compute(copy_of(view(matrix.data(), {rows, columns}).transposed()), options, report);
}

/// It loads the library, which is why it is no part of the inventory.
std::optional<std::string> blas_of(Device device) {
  return device == Device::cpu() ? cpu::blas_description() : gpu::blas_description(device);
}

double gibibytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 30); }

std::string as_text(DeviceInfo const& info, BackEnd const& back_end, bool verified) {
  std::string text = fmt::format("{}: {}\n", to_string(info.device), info.name);
  auto const add = [&](std::string_view label, auto const& value) {
    text += fmt::format("  {:<17}{}\n", label, value);
  };
  add("architecture", info.architecture);
  std::string memory = fmt::format("{:.1f} GiB", gibibytes(info.memory_bytes));
  if (info.free_memory_bytes) memory += fmt::format(", {:.1f} GiB free", gibibytes(*info.free_memory_bytes));
  add("memory", memory);
  if (auto const& limits = info.limits) {
    add("multiprocessors", info.multiprocessors);
    add("threads", fmt::format("{} a warp, {} a block, {} a multiprocessor", limits->warp_size,
                               limits->max_threads_per_block, limits->max_threads_per_multiprocessor));
    add("shared memory",
        fmt::format("{} KiB a block, {} KiB a multiprocessor", limits->shared_bytes_per_block / 1024,
                    limits->shared_bytes_per_multiprocessor / 1024));
  } else {
    add("instruction set", cpu::instruction_set());
    add("processors", info.multiprocessors);
    add("threads", num_threads());
  }
  add("load", info.load ? fmt::format("{:.0f}%", *info.load * 100) : "unknown");
  if (!back_end.driver.empty()) add("driver", back_end.driver);
  if (!back_end.compiler.empty()) add("compiler", back_end.compiler);
  add("BLAS", blas_of(info.device).value_or("none found: the portable kernel multiplies floats"));
  if (verified) add("verified", "a trial transpose equals the reference loop's");
  return text;
}

std::string as_text(std::vector<BackEnd> const& back_ends, bool verified) {
  std::string text;
  for (BackEnd const& back_end : back_ends) {
    for (DeviceInfo const& info : back_end.devices) {
      text += as_text(info, back_end, verified && is_usable(back_end));
    }
    if (!is_usable(back_end))
      text += fmt::format("{}: unavailable: {}\n", back_end.name, back_end.why_absent);
  }
  return text;
}

template <class T>
Json or_null(std::optional<T> const& value) {
  return value ? Json(*value) : Json();
}

Json or_null(std::string const& text) { return text.empty() ? Json() : Json(text); }

Json limits_as_json(DeviceInfo const& info) {
  if (!info.limits) return {{"threads", num_threads()}};
  return {{"warp_size", info.limits->warp_size},
          {"threads_per_block", info.limits->max_threads_per_block},
          {"threads_per_multiprocessor", info.limits->max_threads_per_multiprocessor},
          {"shared_bytes_per_block", info.limits->shared_bytes_per_block},
          {"shared_bytes_per_multiprocessor", info.limits->shared_bytes_per_multiprocessor}};
}

Json as_json(std::vector<BackEnd> const& back_ends, bool verified) {
  Json report = {{"devices", Json::array()}, {"back_ends", Json::array()}};
  for (BackEnd const& back_end : back_ends) {
    report["back_ends"].push_back({{"name", back_end.name},
                                   {"available", is_usable(back_end)},
                                   {"reason", or_null(back_end.why_absent)},
                                   {"driver", or_null(back_end.driver)},
                                   {"compiler", or_null(back_end.compiler)}});
    for (DeviceInfo const& info : back_end.devices) {
      report["devices"].push_back({{"device", to_string(info.device)},
                                   {"name", info.name},
                                   {"architecture", info.architecture},
                                   {"instruction_set", info.limits ? Json() : Json(cpu::instruction_set())},
                                   {"memory_bytes", info.memory_bytes},
                                   {"free_memory_bytes", or_null(info.free_memory_bytes)},
                                   {"multiprocessors", info.multiprocessors},
                                   {"limits", limits_as_json(info)},
                                   {"load", or_null(info.load)},
                                   {"blas", or_null(blas_of(info.device))},
                                   {"available", is_usable(back_end)},
                                   {"verified", verified && is_usable(back_end)}});
    }
  }
  return report;
}

}  // namespace

void run_devices(DevicesArguments const& arguments, SharedOptions const& options) {
  if (arguments.arch) {
    print_limits(chosen_gpu(arguments.arch, options), options.json);
    return;
  }
  double seconds = 0;
  auto const back_ends = timed(seconds, [&] { return find_back_ends(options.device); });
  for (BackEnd const& back_end : back_ends) {
    if (!options.verify || !is_usable(back_end)) continue;
    for (DeviceInfo const& info : back_end.devices) try_transpose(info.device);
  }

  if (options.json) {
    Json report = as_json(back_ends, options.verify);
    if (options.time) report["seconds"] = {{"start_up", seconds}};
    // A path in a reason need not be valid UTF-8.
    print(report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  } else {
    print(as_text(back_ends, options.verify));
    if (options.time) print_aside(fmt::format("start-up {:.3f} ms\n", seconds * 1e3));
  }
}

}  // namespace transom::cli
