// A gather only computes, on data that is already in cache, and a core looks too few instructions ahead to
// overlap that with the fetching and writing of other tiles. So the kernels hand over to those every few
// hundred bytes.
#pragma once

#include <cstdint>
#include <utility>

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

}  // namespace transom::cpu
