#include "gpu/runtime/cuda/cuda.hpp"

#include <optional>
#include <string>

#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

std::optional<NvmlApi> load_nvml() {
  try {
    os::SharedLibrary const library("libnvidia-ml.so.1");
    NvmlApi api;
    TRANSOM_NVML_FUNCTIONS(TRANSOM_BIND_FUNCTION)
    return api;
  } catch (Error const&) {
    return std::nullopt;
  }
}

/// Hexadecimal in groups of 8, 4, 4, 4 and 12 digits.
std::string to_text(Uuid const& uuid) {
  std::string text;
  for (std::size_t at = 0; at < uuid.size(); ++at) {
    if (at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    text += fmt::format("{:02x}", uuid[at]);
  }
  return text;
}

}  // namespace

GpuUsage read_usage(Uuid const& uuid) {
  std::string const whole_gpu = "GPU-" + to_text(uuid);
  std::string const partition = "MIG-" + to_text(uuid);
  GpuUsage usage;
  std::optional<NvmlApi> const api = load_nvml();
  if (!api || api->init() != success) return usage;

  Handle gpu = nullptr;
  if (api->device_by_uuid(whole_gpu.c_str(), &gpu) == success ||
      api->device_by_uuid(partition.c_str(), &gpu) == success) {
    if (NvmlUtilization busy; api->utilization(gpu, &busy) == success) usage.load = busy.gpu / 100.0;
    if (NvmlMemory memory; api->memory(gpu, &memory) == success) {
      usage.free_memory_bytes = static_cast<std::int64_t>(memory.free);
    }
  }
  api->shut_down();
  return usage;
}

}  // namespace transom::gpu::cuda
