// Prefetches the inputs that are read in place, by walking the same strips as the reader, a few ahead of it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/loop_nest.hpp"
#include "cpu/plan/read_plan.hpp"
#include "cpu/strip_walk.hpp"

namespace transom::cpu {

class StripPrefetcher {
 public:
  StripPrefetcher(LoopNest const& nest, Dims const& box, ReadPlan const& plan) : walk_(box, plan.rows) {
    std::int64_t strip_bytes = 0;
    for (std::size_t index = 0; index < plan.inputs.size(); ++index) {
      if (!plan.inputs[index].prefetched || plan.inputs[index].access != Access::in_place) continue;
      LoopNest::Operand const& input = nest.input(index);
      inputs_[walk_.track(input.strides)] = {&input, input.element_size, nullptr};
      strip_bytes += plan.rows.stack * plan.rows.strip * input.element_size;
      ++count_;
    }
    if (count_ > 0) lead_ = divide_up(ReadPlan::lead_bytes, strip_bytes);
  }

  /// Called before the reader's first strip of `tile`. It keeps a reference to `upcoming` until the next
  /// call.
  void begin(Tile const& tile, std::optional<Tile> const& upcoming) {
    if (count_ == 0) return;
    upcoming_ = upcoming ? &*upcoming : nullptr;
    if (std::exchange(in_upcoming_, false)) return;
    enter(tile);
    for (std::int64_t strip = 0; strip < lead_; ++strip) advance();
  }

  /// Called for each of the reader's strips. Returns the strip that it has left to the caller, or null.
  std::byte const* advance() {
    if (walk_.done()) [[unlikely]] {
      if (upcoming_ == nullptr) return nullptr;
      enter(*std::exchange(upcoming_, nullptr));
      in_upcoming_ = true;
    }
    std::byte const* left = nullptr;
    for (std::size_t index = 0; index < count_; ++index) {
      Input const& input = inputs_[index];
      std::byte const* const strip = input.corner + walk_.offset(index) + walk_.start() * input.element_size;
      if (index == left_) {
        left = strip;
      } else {
        fetch(strip, walk_.count() * input.element_size);
      }
    }
    walk_.next();
    return left;
  }

  /// Leaves one input to the caller, if any has elements of this size.
  void leave(std::int64_t element_size) {
    for (std::size_t index = 0; index < count_; ++index) {
      if (inputs_[index].element_size == element_size) left_ = index;
    }
  }

 private:
  struct Input {
    LoopNest::Operand const* operand;
    std::int64_t element_size;
    std::byte const* corner;
  };

  [[gnu::always_inline]] static void fetch(std::byte const* from, std::int64_t bytes) {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < bytes; at += line_bytes) __builtin_prefetch(from + at, 0, 2);
    __builtin_prefetch(from + bytes - 1, 0, 2);
  }

  void enter(Tile const& tile) {
    walk_.begin(tile);
    for (std::size_t index = 0; index < count_; ++index)
      inputs_[index].corner = address_of(tile, *inputs_[index].operand);
  }

  std::size_t count_ = 0;
  std::size_t left_ = expr::max_step_inputs;
  std::array<Input, expr::max_step_inputs> inputs_;
  std::int64_t lead_ = 0;  ///< In strips.
  Tile const* upcoming_ = nullptr;
  bool in_upcoming_ = false;
  StripWalk walk_;
};

}  // namespace transom::cpu
