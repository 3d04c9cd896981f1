// A loop does one operation on a strip of contiguous elements. Common operations have one in vectors, and
// all have a plain one over the scalar arithmetic of src/math. The two give the same results, but for the
// last bits of the functions that are approximate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include "core/dtypes.hpp"
#include "math/value.hpp"

namespace transom::cpu {

/// `argument` is the type of all the arguments, but for the condition of `where`.
struct Signature {
  Op op;
  Type argument;
  Type result;
};

/// Elements may have any alignment. The result may be one of the arguments, if their elements have one size.
struct Loop {
  using Function = void (*)(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                            std::int64_t count);

  Function function = nullptr;
  std::uint8_t lanes = 1;  ///< `function` takes no fewer elements than this.
  std::uint8_t result_size = 0;
  std::array<std::uint8_t, 3> argument_sizes{};  ///< 0 for those that it has no use for.

  void operator()(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                  std::int64_t count) const {
    if (count < lanes) [[unlikely]]
      return run_padded(to, {a, b, c}, count);
    function(to, a, b, c, count);
  }

  /// Runs on copies of the arguments that fill a vector.
  void run_padded(std::byte* to, std::array<std::byte const*, 3> arguments, std::int64_t count) const;
};

/// A loop of two arguments is given the first again as its third, or the second if that is one number.
inline bool says_one_number(std::byte const* a, std::byte const* b, std::byte const* c) {
  return c == b && a != b;
}

/// For the instruction set that the kernels run on, if it has one.
std::optional<Loop> arithmetic_loop(Signature signature);
std::optional<Loop> cast_loop(Type from, Type to);
std::optional<Loop> compiled_loop(Signature signature);

/// For a cast, or an operation that `is_defined`.
Loop scalar_loop(Signature signature);

/// The vector loop, or failing that the scalar one.
Loop fastest_loop(Signature signature);

/// Writes `count` copies of one element.
using Fill = void (*)(std::byte* to, std::byte const* element, std::int64_t count);

Fill fill_loop(std::int64_t element_size);

/// A chain is a run of float32 steps, each of which only feeds the next. One loop can then take a few vectors
/// through all of them in the processor's registers. That saves storing and loading what is in between, and
/// lets the other steps run in the shadow of a division.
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

constexpr bool chain_can_store(Type type) { return is_half(type) || type == Type::float32; }
constexpr bool chain_can_load(Type type) {
  return chain_can_store(type) || type == Type::uint8 || type == Type::int16;
}

/// The links begin with a load and end with a store, which goes to `to` rather than to its slot.
using ChainLoop = void (*)(std::byte* to, std::span<Link const> links, std::byte const* const* slots,
                           std::int64_t count);

/// Null unless the instruction set has vectors of all those types.
ChainLoop chain_loop();

}  // namespace transom::cpu
