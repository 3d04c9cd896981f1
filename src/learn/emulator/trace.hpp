// Counts what a kernel asks of memory, by running the kernel itself.
//
// The emulator notes the address of every access, joins those that the lanes of a warp make together into one
// request, and prices that as the hardware would. No data moves, so the arrays need not exist: they are
// *phantoms*, and a matrix of any size costs the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "expr/lower/bindings.hpp"
#include "transom/hardware.hpp"

namespace transom::emulator {

enum class AccessKind { load, store, atomic };

inline constexpr int shared_memory = -1;  ///< In place of a phantom's number.

/// One place in the source, and one array.
struct AccessSite {
  char const* file;
  unsigned line;
  AccessKind kind;
  int bytes;  ///< For each lane.
  int array;

  friend bool operator==(AccessSite const&, AccessSite const&) = default;
};

/// For the whole launch. A *unit* is a sector of global memory, or a wavefront of shared memory.
struct AccessCount {
  AccessSite site;
  double requests = 0;
  double units = 0;
  double fewest_units = 0;  ///< If the same lanes had been laid out in the best way.
  int conflict_ways = 1;    ///< Of the worst request.
};

struct Trace {
  std::vector<AccessCount> accesses;
  /// Of one block: the most that each thread loads from global memory before it uses any of it.
  double bytes_in_flight = 0;
  std::uint64_t blocks = 0;
  std::uint64_t traced_blocks = 0;  ///< The counts are scaled up from these.
  bool cut_short = false;           ///< Threads were stopped early, so only the ratios of the counts hold.
};

/// Enough for a sample that is within a percent or so.
inline constexpr std::int64_t usual_trace_accesses = 2'000'000;

/// `emulate` makes one launch, on phantoms. Blocks are traced until they have made `accesses`, or more if
/// they are few.
Trace trace(hardware::Architecture const& architecture, std::function<void()> const& emulate,
            std::int64_t accesses = usual_trace_accesses);

}  // namespace transom::emulator
