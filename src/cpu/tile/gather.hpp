// Runs a `GatherPlan`: brings one tile of an operand into the output's order.
//
// A gather only computes, on data that is already in cache, and a core looks too few instructions ahead to
// overlap that with the fetching and writing of other tiles. So the kernels hand over to those every few
// hundred bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include "cpu/tile/gather_plan.hpp"

namespace transom::cpu {

/// Memory traffic to keep going during a gather. `advance` is told how many bytes the gather has produced.
struct Background {
  void (*advance)(void* state, std::int64_t bytes) = [](void*, std::int64_t) {};
  void* state = nullptr;
};

/// Counts what a kernel produces, and gives the background its turns.
class Pace {
 public:
  explicit Pace(Background background) : background_(background) {}

  [[gnu::always_inline]] void add(std::int64_t bytes) {
    produced_ += bytes;
    if (produced_ >= bytes_per_turn) [[unlikely]]
      background_.advance(background_.state, std::exchange(produced_, 0));
  }

 private:
  /// On Zen 3, turns of 4 KiB are a tenth slower and whole tiles a quarter; shorter ones gain nothing.
  static constexpr std::int64_t bytes_per_turn = 512;

  Background background_;
  std::int64_t produced_ = 0;
};

/// `from` and `to` point at the tile's first element. The plan must be made for `vector_bytes()`.
void gather(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background = {});

/// The width of a vector in the instruction set that the kernels run on.
std::int64_t vector_bytes();

}  // namespace transom::cpu
