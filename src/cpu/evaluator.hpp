// Runs a routine on one strip at a time. Strips are short enough for all the registers to stay in the
// first-level cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/routine.hpp"
#include "cpu/workspace.hpp"

namespace transom::cpu {

/// One for each thread. It keeps a reference to the routine.
class Evaluator {
 public:
  static std::int64_t scratch_bytes(Routine const& routine, std::int64_t strip) {
    return Arena::room_for(table_bytes(routine)) +
           routine.registers * Arena::room_for(strip * routine.widest);
  }

  /// For strips of up to `strip` elements.
  Evaluator(Routine const& routine, std::int64_t strip, Arena& arena)
      : routine_(routine), slots_(reinterpret_cast<std::byte**>(arena.take(table_bytes(routine)))) {
    for (int index = 0; index < routine.registers; ++index) {
      slots_[Routine::first_register + index] = arena.take(strip * routine.widest);
    }
    for (auto const& [value, size, slot] : routine.constants) {
      fill_loop(size)(slots_[slot], reinterpret_cast<std::byte const*>(&value), strip);
    }
  }

  void set_input(std::size_t index, std::byte const* strip) { slots_[index] = const_cast<std::byte*>(strip); }

  /// Returns where the results are.
  [[nodiscard]] std::byte const* run(std::int64_t count) const {
    run_steps(slots_[routine_.result], count);
    return slots_[routine_.result];
  }

  /// `to` may be where an input of the result's size is.
  void run_into(std::byte* to, std::int64_t count) const {
    if (routine_.steps.empty()) {
      std::memmove(to, slots_[routine_.result], count * routine_.result_size);
    } else {
      run_steps(to, count);
    }
  }

 private:
  static std::int64_t table_bytes(Routine const& routine) {
    return (Routine::first_register + routine.registers) * std::int64_t{sizeof(std::byte*)};
  }

  void run_steps(std::byte* result, std::int64_t count) const {
    Routine::Step const* const end = routine_.steps.data() + routine_.steps.size();
    for (Routine::Step const* step = routine_.steps.data(); step != end;) {
      bool const chained = step->chain.steps != 0 && count % chain_block == 0;
      Routine::Step const* const next = step + (chained ? step->chain.steps : 1);
      std::byte* const to = next == end ? result : slots_[next[-1].to];
      if (chained) {
        routine_.run_chain(to, step->chain.links, slots_, count);
      } else {
        step->loop(to, slots_[step->arguments[0]], slots_[step->arguments[1]], slots_[step->arguments[2]],
                   count);
      }
      step = next;
    }
  }

  Routine const& routine_;
  std::byte** slots_;
};

}  // namespace transom::cpu
