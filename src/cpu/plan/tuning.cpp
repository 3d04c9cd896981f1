#include "cpu/plan/tuning.hpp"

#include <algorithm>

namespace transom::cpu {

Tuning tune(std::int64_t bytes, Machine const& machine) {
  auto const threads =
      static_cast<int>(std::clamp<std::int64_t>(bytes / min_bytes_per_thread, 1, machine.threads));
  return {
      .threads = threads,
      .tasks = threads == 1 ? 1 : 4 * std::int64_t{threads},
      .streaming = bytes >= std::min(machine.cache_bytes / 4, std::int64_t{16} << 20),
      .staged = bytes > min_bytes_per_thread,
      .tile_bytes = 80 << 10,
      .run_bytes = 4096,
      .panel_rows = 2048,
  };
}

}  // namespace transom::cpu
