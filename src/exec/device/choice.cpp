#include "exec/device/choice.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"

namespace transom::device {
namespace {

/// Every name but `gpu`, which stands for no one device.
std::optional<Device> parse(std::string_view text) {
  if (text == "auto" || text == "cpu") return Device::cpu();
  std::string_view const name = text.substr(0, text.find(':'));
  if (name != "cuda" && name != "hip") return std::nullopt;
  int index = 0;
  if (name != text) {
    char const* const end = text.data() + text.size();
    auto const [stop, error] = std::from_chars(text.data() + name.size() + 1, end, index);
    if (error != std::errc() || stop != end || index < 0) return std::nullopt;
  }
  return name == "cuda" ? Device::cuda(index) : Device::hip(index);
}

/// Throws unless the GPU exists and has a compiler.
void require(Device device) {
  gpu::Gpu& gpu = gpu::Runtime::of(device).gpu(device.index());
  try {
    static_cast<void>(gpu.kernel_cache());
  } catch (Error const& error) {
    fail(error.code(), "{} is not available: {}", to_string(device), error.what());
  }
}

/// Throws the reason if there is none.
std::vector<Device> usable_gpus(Device::Kind kind) {
  std::vector<Device> usable;
  std::string why = "the driver finds no GPU";
  for (int index = 0; index < gpu::Runtime::of(kind).gpu_count(); ++index) {
    try {
      require({kind, index});
      usable.emplace_back(kind, index);
    } catch (Error const& error) {
      why = error.what();
    }
  }
  if (usable.empty()) throw Error(ErrorCode::device_unavailable, why);
  return usable;
}

/// AMD's come second, since beside an NVIDIA GPU they are mostly the processor's own.
std::vector<Device::Kind> kinds_of_gpu() {
  char const* const value = std::getenv("TRANSOM_GPU");
  std::string_view const wanted = value != nullptr ? value : "";
  if (wanted.empty()) return {Device::Kind::cuda, Device::Kind::hip};
  if (wanted != "cuda" && wanted != "hip")
    fail(ErrorCode::invalid_argument, "$TRANSOM_GPU is '{}', not cuda or hip", wanted);
  return {parse(wanted)->kind()};
}

Device choose_gpu() {
  std::string reasons;
  for (Device::Kind const kind : kinds_of_gpu()) {
    try {
      std::vector<Device> const usable = usable_gpus(kind);
      if (usable.size() == 1) return usable.front();  // Measuring load takes a while.
      std::vector<DeviceInfo> gpus(usable.size());
      std::ranges::transform(usable, gpus.begin(), describe);
      return least_busy(gpus).value_or(usable.front());
    } catch (Error const& error) {
      reasons.append(reasons.empty() ? "" : "; and ").append(error.what());
    }
  }
  fail(ErrorCode::device_unavailable, "no GPU is available: {}", reasons);
}

}  // namespace

bool is_device_name(std::string_view text) { return text == "gpu" || parse(text); }

Device choose(std::string_view text) {
  if (text == "gpu") return choose_gpu();
  std::optional<Device> const device = parse(text);
  if (!device) {
    fail(ErrorCode::invalid_argument, "'{}' is not a device: use auto, cpu, gpu, cuda[:N] or hip[:N]", text);
  }
  if (device->kind() != Device::Kind::cpu) require(*device);
  return *device;
}

Device first_gpu() { return {kinds_of_gpu().front(), 0}; }

std::optional<Device> find_gpu() {
  try {
    return choose_gpu();
  } catch (Error const& error) {
    if (error.code() != ErrorCode::device_unavailable) throw;
    return std::nullopt;
  }
}

std::optional<Device> least_busy(std::span<DeviceInfo const> gpus) {
  if (gpus.empty()) return std::nullopt;
  // Load is a noisy sample, so it counts only in steps of a tenth.
  auto const busyness = [](DeviceInfo const& gpu) {
    return std::pair(std::lround(gpu.load.value_or(0) * 10), -gpu.free_memory_bytes.value_or(0));
  };
  return std::ranges::min_element(gpus, {}, busyness)->device;
}

}  // namespace transom::device
