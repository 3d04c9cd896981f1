#include "learn/explain/registers.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "transom/error.hpp"

namespace transom::explain {
namespace {

/// Zeros past the end.
template <class T>
T struct_at(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset <= bytes.size() && sizeof(T) <= bytes.size() - offset)
    std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

/// A record of a section `.nv.info`. With a payload, `size` is that of the payload.
struct CubinAttribute {
  unsigned char format;
  unsigned char kind;
  std::uint16_t size;
};

constexpr unsigned info_section = SHT_LOPROC;
constexpr int with_payload = 4;
constexpr int register_count = 0x2F;  ///< Its payload is a symbol's number, and then the count.

/// Its notes are in MessagePack, where a number below 128 is one byte, and a larger one follows its width.
std::optional<int> registers_in_code_object(std::string_view image) {
  constexpr std::string_view key = "\xAB.vgpr_count";
  std::size_t const at = image.find(key);
  if (at == image.npos) return std::nullopt;
  auto const [first, second, third] = struct_at<std::array<unsigned char, 3>>(image, at + key.size());
  return first < 0x80 ? first : first == 0xCC ? second : second << 8 | third;
}

std::optional<int> registers_in_cubin(std::string_view cubin) {
  auto const header = struct_at<Elf64_Ehdr>(cubin, 0);
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    auto const section = struct_at<Elf64_Shdr>(cubin, header.e_shoff + index * header.e_shentsize);
    if (section.sh_type != info_section || section.sh_offset > cubin.size()) continue;
    std::string_view const records = cubin.substr(section.sh_offset, section.sh_size);
    for (std::size_t at = 0; at < records.size(); at += sizeof(CubinAttribute)) {
      auto const attribute = struct_at<CubinAttribute>(records, at);
      if (attribute.format != with_payload) continue;
      if (attribute.kind == register_count) return struct_at<int>(records, at + 8);
      at += attribute.size;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> registers_in(std::string_view image) {
  if (!image.starts_with(ELFMAG)) return std::nullopt;
  bool const is_amd = struct_at<Elf64_Ehdr>(image, 0).e_machine == EM_AMDGPU;
  return is_amd ? registers_in_code_object(image) : registers_in_cubin(image);
}

RegisterCounter::RegisterCounter(arch::GpuLimits const& gpu) : usable_(gpu) {
  try {
    cache_.emplace(gpu.vendor == hardware::Vendor::nvidia ? gpu::cuda::find_nvrtc() : gpu::hip::find_hiprtc(),
                   gpu.target, gpu::DiskCache(gpu::default_cache_folder()));
    usable_ = cache_->compiler().usable_part(gpu);
  } catch (Error const& error) {
    if (error.code() != ErrorCode::device_unavailable) throw;
  }
}

std::optional<int> RegisterCounter::count(std::string const& source, char const* target_suffix) {
  std::optional<int> registers;
  auto const read = [&](std::string const& image) { registers = registers_in(image); };
  try {
    if (cache_) cache_->get(source, read, target_suffix);
  } catch (Error const& error) {
    if (error.code() != ErrorCode::device_unavailable) throw;  // The compiler does not know the GPU.
  }
  return registers;
}

}  // namespace transom::explain
