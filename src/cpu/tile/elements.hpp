// Moves elements whose size is known only at run time. A call to `memcpy` would cost more than a small
// element does, so the size is looked at once, outside the loop, and selects a move of fixed width.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace transom::cpu {

template <std::int64_t Width>
struct MoveExactly {
  [[gnu::always_inline]] void operator()(std::byte* to, std::byte const* from) const {
    std::memcpy(to, from, Width);
  }
};

/// For sizes from `Width` to twice that: the two moves overlap in the middle.
template <std::int64_t Width>
struct MoveBothEnds {
  std::int64_t size;
  [[gnu::always_inline]] void operator()(std::byte* to, std::byte const* from) const {
    std::memcpy(to, from, Width);
    std::memcpy(to + size - Width, from + size - Width, Width);
  }
};

struct MoveAnySize {
  std::int64_t size;
  [[gnu::always_inline]] void operator()(std::byte* to, std::byte const* from) const {
    std::memcpy(to, from, size);
  }
};

/// Calls `loop(move)`, where `move(to, from)` copies exactly `size` bytes.
template <class Loop>
[[gnu::always_inline]] inline void with_element_move(std::int64_t size, Loop const& loop) {
  if (size == 1) return loop(MoveExactly<1>{});
  if (size == 2) return loop(MoveExactly<2>{});
  if (size == 4) return loop(MoveExactly<4>{});
  if (size == 8) return loop(MoveExactly<8>{});
  if (size == 16) return loop(MoveExactly<16>{});
  if (size < 4) return loop(MoveBothEnds<2>{size});
  if (size < 8) return loop(MoveBothEnds<4>{size});
  if (size < 16) return loop(MoveBothEnds<8>{size});
  if (size <= 32) return loop(MoveBothEnds<16>{size});
  if (size <= 64) return loop(MoveBothEnds<32>{size});
  if (size <= 128) return loop(MoveBothEnds<64>{size});
  return loop(MoveAnySize{size});
}

}  // namespace transom::cpu
