// A multiprocessor takes whole blocks until it runs out of warps, places for blocks, registers or shared
// memory.
#include <algorithm>
#include <array>

#include "os/fail.hpp"
#include "transom/hardware.hpp"

namespace transom::hardware {
namespace {

constexpr std::int64_t next_multiple(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

bool is_capability(Architecture const& gpu, int first, int last) {
  return gpu.vendor == Vendor::nvidia && gpu.version >= first && gpu.version <= last;
}

void count_registers(Architecture const& gpu, std::int64_t warps, std::int64_t registers, Occupancy& result) {
  if (registers > gpu.max_registers_per_thread) return;
  if (registers == 0) {
    result.blocks_by_registers = unlimited;
  } else if (is_capability(gpu, 10, 13)) {
    result.allocated_registers = next_multiple(
        next_multiple(warps, gpu.register_partitions) * gpu.warp_size * registers, gpu.register_unit);
    result.blocks_by_registers =
        static_cast<int>(gpu.registers_per_multiprocessor / result.allocated_registers);
  } else {
    std::int64_t const per_warp = next_multiple(registers * gpu.warp_size, gpu.register_unit);
    result.allocated_registers = per_warp * warps;
    // A launch is checked as if every partition got as many warps as the fullest. sm_60 has two partitions,
    // but refuses what the rest of its family, with four, could not run.
    int const checked_partitions = is_capability(gpu, 60, 60) ? 4 : gpu.register_partitions;
    if (per_warp * next_multiple(warps, checked_partitions) > gpu.max_registers_per_block) return;
    std::int64_t const per_partition = gpu.registers_per_multiprocessor / gpu.register_partitions / per_warp;
    result.blocks_by_registers = static_cast<int>(per_partition * gpu.register_partitions / warps);
  }
}

void count_shared_memory(Architecture const& gpu, std::int64_t bytes, Occupancy& result) {
  if (bytes > gpu.max_shared_bytes_per_block) return;
  std::int64_t const allocated = next_multiple(bytes + gpu.reserved_shared_bytes, gpu.shared_unit);
  result.allocated_shared_bytes = allocated;
  result.blocks_by_shared_memory =
      allocated == 0 ? unlimited : static_cast<int>(gpu.shared_bytes_per_multiprocessor / allocated);
}

}  // namespace

Occupancy occupancy(Architecture const& gpu, BlockUse const& block) {
  if (block.threads < 1 || block.registers < 0 || block.shared_bytes < 0) {
    fail(ErrorCode::invalid_argument,
         "occupancy: a block needs a thread and no negative use, but has {} threads, {} registers and {} "
         "shared "
         "bytes",
         block.threads, block.registers, block.shared_bytes);
  }
  if (std::min({gpu.warp_size, gpu.register_unit, gpu.register_partitions, gpu.shared_unit}) < 1) {
    fail(ErrorCode::invalid_argument, "occupancy: the warp size and allocation units of '{}' must be above 0",
         gpu.name);
  }
  int const warps = (block.threads - 1) / gpu.warp_size + 1;
  int const most_warps = gpu.max_threads_per_multiprocessor / gpu.warp_size;

  Occupancy result;
  result.blocks_by_warps = block.threads > gpu.max_threads_per_block ? 0 : most_warps / warps;
  // AMD's limit is one of barriers, and a block of one warp needs none.
  bool const needs_no_place = gpu.vendor == Vendor::amd && warps == 1;
  result.blocks_by_blocks = needs_no_place ? unlimited : gpu.max_blocks_per_multiprocessor;
  count_registers(gpu, warps, block.registers, result);
  count_shared_memory(gpu, block.shared_bytes, result);

  std::array const counts{result.blocks_by_warps, result.blocks_by_blocks, result.blocks_by_registers,
                          result.blocks_by_shared_memory};  // In the order of `Limit`.
  auto const* const fewest = std::ranges::min_element(counts);
  result.limited_by = static_cast<Limit>(fewest - counts.data());
  result.launchable = *fewest > 0;
  if (result.launchable) {
    result.blocks_per_sm = *fewest;
    result.warps_per_sm = *fewest * warps;
    result.occupancy = static_cast<double>(result.warps_per_sm) / most_warps;
  }
  return result;
}

}  // namespace transom::hardware
