#include "gpu/runtime/hip/hip.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <string_view>

#include "arch/architectures.hpp"

namespace transom::gpu::hip {
namespace {

int attribute(Calls const& api, int device, int name) {
  int value = 0;
  api.check(api.device_attribute(&value, name, device), "reading a GPU's limits");
  return value;
}

/// An older release may not know the attribute.
bool has_feature(Calls const& api, int device, int name) {
  int value = 0;
  return api.succeeds(api.device_attribute(&value, name, device)) && value != 0;
}

arch::GpuLimits read_limits(Calls const& api, int device) {
  alignas(16) std::array<char, 8192> properties{};  // Several times what any release writes.
  api.check(api.device_properties(properties.data(), device), "reading a GPU's properties");
  std::string const target = target_in(properties);
  arch::GpuLimits gpu = arch::limits_of(
      target.empty() ? arch::nearest_cuda_architecture(10 * attribute(api, device, capability_major) +
                                                       attribute(api, device, capability_minor))
                     : arch::nearest_amd_architecture(target));
  gpu.tensor_cores = arch::TensorCores::none;  // Over CUDA too, so that it runs what an AMD GPU would.
  gpu.multiprocessors = attribute(api, device, multiprocessor_count);
  gpu.warp_size = attribute(api, device, warp_size);
  gpu.max_threads_per_block = attribute(api, device, max_threads_per_block);
  gpu.shared_bytes_per_block = attribute(api, device, shared_bytes_per_block);
  return gpu;
}

std::optional<std::int64_t> number_in(std::string const& file) {
  std::int64_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string target_in(std::span<char const> properties) {
  // The member has moved from release to release, but only it and the name, which comes first, hold text.
  constexpr std::size_t name_bytes = 256;
  std::string_view const bytes(properties.data(), properties.size());
  std::size_t const start = bytes.find("gfx", name_bytes);
  if (start == bytes.npos) return {};
  // Features such as ":xnack-" follow. Code that is compiled without them loads under either setting.
  return std::string(bytes.substr(start, bytes.find_first_not_of("0123456789abcdef", start + 3) - start));
}

GpuProperties read_properties(Calls const& api, int device) {
  std::array<char, 256> name{};
  api.check(api.device_name(name.data(), name.size() - 1, device), "reading a GPU's name");
  std::size_t memory = 0;
  api.check(api.device_memory(&memory, device), "reading a GPU's memory size");
  arch::GpuLimits const limits = read_limits(api, device);
  return {.name = name[0] != 0 ? name.data() : "AMD " + limits.target,
          .memory_bytes = static_cast<std::int64_t>(memory),
          .limits = limits,
          .has_memory_pools = has_feature(api, device, memory_pools_supported),
          .has_one_context = true,
          .reaches_all_host_memory = has_feature(api, device, pageable_memory_access)};
}

GpuUsage read_usage(Calls const& api, int device) {
  std::array<char, 64> address{};
  if (!api.succeeds(api.device_address(address.data(), address.size() - 1, device))) return {};
  std::ranges::transform(address, address.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::string const folder = fmt::format("/sys/bus/pci/devices/{}/", address.data());
  GpuUsage usage;
  if (auto const percent = number_in(folder + "gpu_busy_percent")) usage.load = *percent / 100.0;
  auto const total = number_in(folder + "mem_info_vram_total");
  if (auto const used = number_in(folder + "mem_info_vram_used"); total && used)
    usage.free_memory_bytes = *total - *used;
  return usage;
}

}  // namespace transom::gpu::hip
