#include "cpu/tile/tuning.hpp"
#include <algorithm>
#include <atomic>
#include "os/limits.hpp"
#include "transom/threads.hpp"

namespace transom::cpu {
namespace {

/// As in `Tuning`.
struct TileSizes {
  std::int64_t tile_bytes;
  std::int64_t run_bytes;
  std::int64_t panel_rows;
};

/// Measured with `transom bench` on Zen 3, which has 32 KiB of first-level and 512 KiB of second-level cache.
/// Every processor takes these. Two stages, the source's lines and the tails of a panel's rows must share the
/// second level, perhaps with a sibling hardware thread. Most tiles come out at about half of this limit;
/// larger ones are slower. Memory is at full speed by runs of one page.
constexpr TileSizes zen3{.tile_bytes = 120 << 10, .run_bytes = 4096, .panel_rows = 2048};

/// Input and output should stay in the last level, which other cores use too. Huge ones are shared by dozens.
std::int64_t largest_cached_output(Machine const& machine) {
  constexpr std::int64_t mebibyte = 1 << 20;
  return std::clamp(machine.cache_bytes / 4, std::min(machine.cache_bytes / 2 + 1, 8 * mebibyte),
                    16 * mebibyte);
}

/// What one core has in its own cache, it moves several times faster than another core could fetch it.
std::int64_t time_of(Work work) {
  return (work.bytes <= 2 * small_bytes ? work.bytes / 4 : work.bytes) + work.arithmetic;
}

}  // namespace

Tuning tune(Work work, Machine const& machine) {
  std::int64_t const bytes = work.bytes;
  std::int64_t const time = time_of(work);
  auto const threads = static_cast<int>(std::clamp<std::int64_t>(time / thread_bytes, 1, machine.threads));
  bool const streaming = bytes > small_bytes && bytes >= largest_cached_output(machine);
  // More tasks than threads make up for one that starts late or is interrupted, but each task has a cost.
  std::int64_t const tasks_per_thread = std::clamp<std::int64_t>(time / threads / (4 * small_bytes), 1, 4);
  return {.threads = threads,
          .tasks = threads == 1 ? 1 : threads * tasks_per_thread,
          .staged = streaming,  // In cache the extra pass costs more than it saves.
          .streaming = streaming,
          .tile_bytes = zen3.tile_bytes,
          .run_bytes = zen3.run_bytes,
          .panel_rows = zen3.panel_rows};
}

Tuning for_program(Tuning tuning) {
  // A loop that pulls its last vector back makes the next loop wait: a load cannot be served from two stores.
  tuning.vector_bytes = 64;
  return tuning;
}

std::int64_t reduction_tasks(Work work) {
  constexpr std::int64_t most_tasks = 128;
  return std::clamp<std::int64_t>(time_of(work) / thread_bytes, 1, most_tasks);
}

Tuning tune_here(Work work) { return tune_here(work, time_of(work) < 2 * thread_bytes ? 1 : num_threads()); }

Tuning tune_here(Work work, int threads) {
  if (work.bytes <= small_bytes) return tune(work, {.threads = threads, .cache_bytes = 0});
  static constinit std::atomic<std::int64_t> cache_bytes = 0;  // No guard that a fork could leave locked.
  if (cache_bytes == 0) cache_bytes = os::last_level_cache_bytes();
  return tune(work, {threads, cache_bytes});
}

}  // namespace transom::cpu
