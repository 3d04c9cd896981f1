// One pool of threads serves the whole process. The caller always works on its own loop and the
// pool's threads merely join in, so a loop finishes even if they are all busy, could not be started, or were
// left behind by `fork`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cpu/tile/arithmetic.hpp"

namespace transom::cpu {

namespace detail {
using LoopBody = void (*)(void const* closure, std::int64_t index, int slot);
void run_loop(std::int64_t count, int threads, LoopBody body, void const* closure);
}  // namespace detail

/// Calls `body(index)` or `body(index, slot)` for each index in [0, count), on at most `threads` threads, the
/// caller's included; `num_threads()` is the usual choice. Indices are handed out one at a time in rising
/// order, so each should stand for some microseconds of work. `slot`, in [0, threads), is fixed for a thread
/// and differs between them: it selects scratch memory. If the body throws, no further index is begun and the
/// first exception is rethrown here. Loops may nest, and may be run from many threads at once.
template <class Body>
void parallel_for(std::int64_t count, int threads, Body const& body) {
  auto const call = [](void const* closure, std::int64_t index, [[maybe_unused]] int slot) {
    if constexpr (std::is_invocable_v<Body const&, std::int64_t, int>) {
      (*static_cast<Body const*>(closure))(index, slot);
    } else {
      (*static_cast<Body const*>(closure))(index);
    }
  };
  detail::run_loop(count, threads, call, &body);
}

/// One of `parts` nearly equal parts of [0, count).
constexpr IndexRange part_of(std::int64_t count, std::int64_t part, std::int64_t parts) {
  auto const start = [&](std::int64_t index) {
    return count / parts * index + std::min(index, count % parts);
  };
  return {start(part), start(part + 1)};
}

}  // namespace transom::cpu
