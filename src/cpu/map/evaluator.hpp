// Runs a program on one strip at a time. Strips are short enough for all the registers to stay in the
// first-level cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/map/program.hpp"
#include "cpu/tile/workspace.hpp"

namespace transom::cpu {

/// One for each thread. It keeps a reference to the program.
class Evaluator {
 public:
  static std::int64_t scratch_bytes(LoopProgram const& program, std::int64_t strip) {
    return Arena::room_for(table_bytes(program)) +
           program.registers * Arena::room_for(strip * program.widest);
  }

  /// For strips of up to `strip` elements.
  Evaluator(LoopProgram const& program, std::span<expr::Value const> scalars, std::int64_t strip,
            Arena& arena)
      : program_(program), slots_(reinterpret_cast<std::byte**>(arena.take(table_bytes(program)))) {
    for (int index = 0; index < program.registers; ++index) {
      slots_[LoopProgram::first_register + index] = arena.take(strip * program.widest);
    }
    for (auto const& [value, size, slot] : program.constants) {
      fill_loop(size)(slots_[slot], reinterpret_cast<std::byte const*>(&value), strip);
    }
    for (auto const& [type, index, slot] : program.scalars) {
      expr::Value const value =
          type == Type::boolean ? math::pack(math::unpack<Type::boolean>(scalars[index])) : scalars[index];
      fill_loop(size_of(type))(slots_[slot], reinterpret_cast<std::byte const*>(&value), strip);
    }
  }

  void set_input(std::size_t index, std::byte const* strip) { slots_[index] = const_cast<std::byte*>(strip); }

  /// Returns where the results are.
  [[nodiscard]] std::byte const* run(std::int64_t count) const {
    run_steps(slots_[program_.result], count);
    return slots_[program_.result];
  }

  /// `to` may be where an input of the result's size is.
  void run_into(std::byte* to, std::int64_t count) const {
    if (program_.steps.empty()) {
      std::memmove(to, slots_[program_.result], count * program_.result_size);
    } else {
      run_steps(to, count);
    }
  }

 private:
  static std::int64_t table_bytes(LoopProgram const& program) {
    return (LoopProgram::first_register + program.registers) * std::int64_t{sizeof(std::byte*)};
  }

  void run_steps(std::byte* result, std::int64_t count) const {
    LoopProgram::Step const* const end = program_.steps.data() + program_.steps.size();
    for (LoopProgram::Step const* step = program_.steps.data(); step != end;) {
      bool const chained = step->chain.steps != 0 && count % chain_block == 0;
      LoopProgram::Step const* const next = step + (chained ? step->chain.steps : 1);
      std::byte* const to = next == end ? result : slots_[next[-1].to];
      if (chained) {
        program_.run_chain(to, step->chain.links, slots_, count);
      } else {
        step->loop(to, slots_[step->arguments[0]], slots_[step->arguments[1]], slots_[step->arguments[2]],
                   count);
      }
      step = next;
    }
  }

  LoopProgram const& program_;
  std::byte** slots_;
};

}  // namespace transom::cpu
