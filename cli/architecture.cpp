#include "architecture.hpp"
#include <fmt/core.h>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include "arch/launches.hpp"
#include "console.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "io/lines.hpp"
#include "transom/error.hpp"

namespace transom::cli {
namespace {

/// One to three numbers from `least` up, which also stands for those left out.
std::optional<hardware::Dim3> parse_triple(std::string_view text, std::int64_t least) {
  std::array numbers{least, least, least};
  for (std::int64_t& number : numbers) {
    std::size_t const end = text.find_first_of("xX,");
    std::string_view const item = io::trimmed(text.substr(0, end));
    auto const parsed = std::from_chars(item.data(), item.data() + item.size(), number);
    if (parsed.ec != std::errc{} || parsed.ptr != item.data() + item.size() || number < least) break;
    if (end == text.npos) return hardware::Dim3{numbers[0], numbers[1], numbers[2]};
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

}  // namespace

arch::GpuLimits chosen_gpu(std::optional<std::string> const& arch_option, SharedOptions const& options) {
  if (arch_option) {
    try {
      return arch::limits_of(hardware::architecture(*arch_option));
    } catch (Error const& error) {
      throw UsageError(fmt::format("--arch: {}", error.what()));
    }
  }
  auto const present = options.device == "auto" ? device::find_gpu() : device::choose(options.device);
  if (present) {
    if (auto const limits = device::describe(*present).limits) return *limits;
  }
  note("no GPU is in use, so this is for sm_90; --arch chooses another");
  return arch::h100();
}

hardware::Dim3 parse_dim3(std::string_view option, std::string_view text) {
  auto const sizes = parse_triple(text, 1);
  if (!sizes) {
    throw UsageError(
        fmt::format("{}: '{}' is not one to three sizes above 0, such as 256 or 8x4x2", option, text));
  }
  if (sizes->x > INT64_MAX / sizes->y / sizes->z) {
    throw UsageError(fmt::format("{}: the product of '{}' must be below 2^63", option, text));
  }
  return *sizes;
}

hardware::Dim3 parse_index3(std::string_view option, std::string_view text) {
  if (auto const indices = parse_triple(text, 0)) return *indices;
  throw UsageError(
      fmt::format("{}: '{}' is not one to three indices from 0 up, such as 3,2,1", option, text));
}

std::string dim3_text(hardware::Dim3 const& sizes, int rank) {
  if (rank > 2 || sizes.z != 1) return fmt::format("{} x {} x {}", sizes.x, sizes.y, sizes.z);
  if (rank > 1 || sizes.y != 1) return fmt::format("{} x {}", sizes.x, sizes.y);
  return std::to_string(sizes.x);
}

std::string how_many(std::int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  if (count >= 10000) {
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  }
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

namespace {

nlohmann::ordered_json architecture_as_json(hardware::Architecture const& gpu) {
  return {{"architecture", gpu.name},
          {"grid_axes", arch::rank_of(gpu.max_grid)},
          {"grid", {gpu.max_grid.x, gpu.max_grid.y, gpu.max_grid.z}},
          {"block", {gpu.max_block.x, gpu.max_block.y, gpu.max_block.z}},
          {"warp_size", gpu.warp_size},
          {"threads_per_block", gpu.max_threads_per_block},
          {"threads_per_multiprocessor", gpu.max_threads_per_multiprocessor},
          {"warps_per_multiprocessor", gpu.max_threads_per_multiprocessor / gpu.warp_size},
          {"blocks_per_multiprocessor", gpu.max_blocks_per_multiprocessor},
          {"registers_per_thread", gpu.max_registers_per_thread},
          {"registers_per_block", gpu.max_registers_per_block},
          {"registers_per_multiprocessor", gpu.registers_per_multiprocessor},
          {"shared_bytes_per_block", gpu.shared_bytes_per_block},
          {"shared_bytes_per_block_opted_in", gpu.max_shared_bytes_per_block},
          {"shared_bytes_per_multiprocessor", gpu.shared_bytes_per_multiprocessor},
          {"banks", gpu.banks},
          {"sector_bytes", gpu.sector_bytes}};
}

std::string architecture_as_text(hardware::Architecture const& gpu) {
  std::string text = gpu.name + '\n';
  auto const add = [&](std::string_view label, std::string const& value) {
    text += fmt::format("  {:<17}{}\n", label, value);
  };
  add("grid", fmt::format("{} axes, up to {}", arch::rank_of(gpu.max_grid), dim3_text(gpu.max_grid)));
  add("block",
      fmt::format("{} threads, with sides up to {}", gpu.max_threads_per_block, dim3_text(gpu.max_block)));
  add("multiprocessor",
      fmt::format("{} blocks, {} warps of {}, {} threads", gpu.max_blocks_per_multiprocessor,
                  gpu.max_threads_per_multiprocessor / gpu.warp_size, gpu.warp_size,
                  gpu.max_threads_per_multiprocessor));
  add("registers", fmt::format("{} a thread, {} a block, {} a multiprocessor", gpu.max_registers_per_thread,
                               gpu.max_registers_per_block, gpu.registers_per_multiprocessor));
  std::string const opted_in = gpu.max_shared_bytes_per_block > gpu.shared_bytes_per_block
                                   ? fmt::format(" ({} if it opts in)", gpu.max_shared_bytes_per_block / 1024)
                                   : "";
  add("shared memory",
      fmt::format("{} KiB a block{}, {} KiB a multiprocessor, {} banks", gpu.shared_bytes_per_block / 1024,
                  opted_in, gpu.shared_bytes_per_multiprocessor / 1024, gpu.banks));
  add("global memory", fmt::format("moves at least {} bytes", gpu.sector_bytes));
  return text;
}

}  // namespace

void print_limits(hardware::Architecture const& gpu, bool as_json) {
  print(as_json ? architecture_as_json(gpu).dump(2) + '\n' : architecture_as_text(gpu));
}

}  // namespace transom::cli
