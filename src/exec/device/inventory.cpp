#include "exec/device/inventory.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "gpu/runtime/queue.hpp"
#include "gpu/runtime/runtime.hpp"
#include "transom/error.hpp"

namespace transom::device {
namespace {

/// The value on the first line "key : value" of a file in /proc; empty if there is none.
std::string proc_field(char const* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    std::size_t const value = line.find_first_not_of(" \t:", key.size());
    return value == std::string::npos ? "" : line.substr(value);
  }
  return {};
}

DeviceInfo describe_cpu() {
  utsname system{};
  ::uname(&system);
  DeviceInfo info{.device = Device::cpu(),
                  .name = proc_field("/proc/cpuinfo", "model name"),
                  .architecture = system.machine,
                  .memory_bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
  if (info.name.empty())
    info.name = info.architecture + " processor";  // Arm's /proc gives only part numbers.

  if (std::string const kibibytes = proc_field("/proc/meminfo", "MemAvailable"); !kibibytes.empty()) {
    info.free_memory_bytes = std::strtoll(kibibytes.c_str(), nullptr, 10) * 1024;
  }
  int const online = std::max(1, static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)));
  cpu_set_t allowed;
  info.multiprocessors = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online;
  if (double runnable = 0; ::getloadavg(&runnable, 1) == 1) info.load = std::min(1.0, runnable / online);
  return info;
}

/// Without the monitoring library this takes a context, which a full or exclusive GPU will not give.
std::optional<std::int64_t> ask_driver_for_free_memory(Device device) {
  try {
    return static_cast<std::int64_t>(gpu::Queue(device, nullptr).driver().free_memory_bytes());
  } catch (Error const&) {
    return std::nullopt;
  }
}

DeviceInfo describe_gpu(Device device) {
  gpu::Runtime& runtime = gpu::Runtime::of(device);
  gpu::GpuProperties const& properties = runtime.gpu(device.index()).properties();
  gpu::GpuUsage const usage = runtime.driver().usage(device.index());
  return {.device = device,
          .name = properties.name,
          .architecture = properties.limits.target,
          .memory_bytes = properties.memory_bytes,
          .free_memory_bytes =
              usage.free_memory_bytes ? usage.free_memory_bytes : ask_driver_for_free_memory(device),
          .multiprocessors = properties.limits.multiprocessors,
          .load = usage.load,
          .limits = properties.limits};
}

void list_gpus(BackEnd& found) {
  gpu::Runtime& runtime = gpu::Runtime::of(found.kind);
  found.driver = runtime.driver().version();
  std::string why_no_compiler = "the driver finds no GPU";
  for (int index = 0; index < runtime.gpu_count(); ++index) {
    found.devices.push_back(describe_gpu({found.kind, index}));
    try {
      found.compiler = runtime.gpu(index).kernel_cache().compiler().path();
    } catch (Error const& error) {
      why_no_compiler = error.what();
    }
  }
  if (found.compiler.empty()) found.why_absent = why_no_compiler;
}

}  // namespace

BackEnd back_end(Device::Kind kind) {
  if (kind == Device::Kind::cpu) return {.kind = kind, .name = "cpu", .devices = {describe_cpu()}};
  BackEnd found{.kind = kind, .name = kind == Device::Kind::cuda ? "cuda" : "hip"};
  try {
    list_gpus(found);
  } catch (Error const& error) {
    found.why_absent = error.what();
  }
  return found;
}

std::vector<BackEnd> back_ends() {
  return {back_end(Device::Kind::cpu), back_end(Device::Kind::cuda), back_end(Device::Kind::hip)};
}

DeviceInfo describe(Device device) {
  return device.kind() == Device::Kind::cpu ? describe_cpu() : describe_gpu(device);
}

}  // namespace transom::device
