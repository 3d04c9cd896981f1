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
  std::int64_t tasks;              ///< How many pieces the threads share out.
  bool staged;                     ///< If not, tiles are gathered straight into the output.
  bool streaming;                  ///< Whether the output bypasses the cache. Tiles must be staged for that.
  std::int64_t tile_bytes;         ///< The most that a tile may hold.
  std::int64_t run_bytes;          ///< Tiles stop growing when they touch every operand in runs this long.
  std::int64_t panel_rows;         ///< The most output rows that a thread has begun and not finished.
  std::int64_t vector_bytes = 32;  ///< Runs are a multiple of this if that is cheap. Gathers use no more.
};

/// An output no larger than this stays in the cache on every machine.
inline constexpr std::int64_t small_bytes = std::int64_t{512} << 10;

/// To hand a thread its share takes about as long as to copy so much.
inline constexpr std::int64_t thread_bytes = std::int64_t{128} << 10;

/// What an operation has to do.
struct Work {
  Work(std::int64_t written, std::int64_t computed = 0) : bytes(written), arithmetic(computed) {}

  std::int64_t bytes;       ///< Of a copy with its traffic.
  std::int64_t arithmetic;  ///< As the bytes that could be copied in that time.
};

Tuning tune(Work work, Machine const& machine);

/// Turns the tuning of a copy into that of a program which moves as many bytes.
Tuning for_program(Tuning tuning);

/// A float sum depends on how it is divided, so a reduction's `tasks` must not depend on the machine.
std::int64_t reduction_tasks(Work work);

/// `tune` for this machine and the current number of threads.
Tuning tune_here(Work work);
/// The same for at most so many threads.
Tuning tune_here(Work work, int threads);

}  // namespace transom::cpu
