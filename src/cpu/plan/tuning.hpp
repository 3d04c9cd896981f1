// Every choice that depends on how large an operation is, or on the machine, is made here and handed on as a
// plain struct. Tests fill one in by hand, and so reach at a few kilobytes the paths meant for gigabytes.
#pragma once

#include <cstdint>

namespace transom::cpu {

struct Machine {
  int threads;
  std::int64_t cache_bytes;  ///< The last level.
};

struct Tuning {
  int threads;
  std::int64_t tasks;       ///< How many pieces the threads share out.
  bool streaming;           ///< Whether the output bypasses the cache.
  bool staged;              ///< If not, tiles are gathered straight into the output, by one thread.
  std::int64_t tile_bytes;  ///< The most that a tile may hold.
  std::int64_t run_bytes;   ///< Tiles stop growing when they touch every operand in runs this long.
  std::int64_t panel_rows;  ///< The most output rows that a thread has begun and not finished.
};

/// Operations of no more bytes than this use one thread on any machine, so they need not ask about it.
inline constexpr std::int64_t min_bytes_per_thread = std::int64_t{384} << 10;

/// For an operation that writes `bytes`.
Tuning tune(std::int64_t bytes, Machine const& machine);

}  // namespace transom::cpu
