// A chain is a run of float32 steps, each of which only feeds the next. One loop can then take a few vectors
// through all of them in the processor's registers. That saves storing and loading what is in between, and
// lets the other steps run in the shadow of a division.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/kernels/loops.hpp"

namespace transom::cpu {

struct Link {
  /// What becomes of `x`, the value so far, given the slot's elements `y`.
  enum class Action {
    load,  ///< These two cast.
    store,
    add,
    multiply,
    square,
    subtract,
    subtract_from,  ///< y - x
    divide,
    divide_into,  ///< y / x
  };

  Action action;
  Type type;  ///< Of the slot. It is float32 but for a load or a store.
  int slot;
};

/// A chain takes a multiple of this many elements.
inline constexpr std::int64_t chain_block = 64;

constexpr bool chain_can_store(Type type) { return type >= Type::float16 && type <= Type::float32; }
constexpr bool chain_can_load(Type type) {
  return chain_can_store(type) || type == Type::uint8 || type == Type::int16;
}

/// The links begin with a load and end with a store, which goes to `to` rather than to its slot.
using ChainLoop = void (*)(std::byte* to, std::span<Link const> links, std::byte const* const* slots,
                           std::int64_t count);

/// Null unless the instruction set has vectors of all those types.
ChainLoop chain_loop();

}  // namespace transom::cpu
