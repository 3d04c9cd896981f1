// A loop does one operation on a strip of contiguous elements. Common operations have one in vectors, and
// all have a plain one over the scalar arithmetic of src/portable. The two give the same results, but for the
// last bits of `exp` and `log`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "portable/operation.hpp"

namespace transom::cpu {

using portable::Op;
using portable::Type;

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

/// For the instruction set that the kernels run on, if it has one.
std::optional<Loop> arithmetic_loop(Signature signature);
std::optional<Loop> cast_loop(Type from, Type to);

/// For a cast, or an operation that `is_defined`.
Loop scalar_loop(Signature signature);

/// The vector loop, or failing that the scalar one.
Loop fastest_loop(Signature signature);

/// Writes `count` copies of one element.
using Fill = void (*)(std::byte* to, std::byte const* element, std::int64_t count);

Fill fill_loop(std::int64_t element_size);

}  // namespace transom::cpu
