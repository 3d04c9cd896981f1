// The instructions that only compute. Each becomes a function that does it for the active lanes of a warp.
#pragma once

#include <array>
#include <bit>
#include <functional>

#include "learn/check/ptx/opcode.hpp"

namespace transom::check {

using Mask = std::uint64_t;

template <class Visit>
void for_each_lane(Mask lanes, Visit const& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// A row has a register of each lane. Every row is valid, whether the instruction has such an operand or not.
struct Rows {
  static constexpr std::size_t most = 4;

  Mask lanes;
  std::array<Word*, most> results;
  std::array<Word const*, most> sources;
};

/// Empty for an instruction that is not supported.
using Compute = std::function<void(Rows const&)>;

/// `function` takes the first one to four sources of a lane, and gives its result, or a pair of them.
template <class Function>
Compute lanewise(Function function) {
  return [function](Rows const& given) {
    Rows const rows = given;  // No store can then change it.
    for_each_lane(rows.lanes, [&](int lane) {
      auto const& [a, b, c, d] = rows.sources;
      auto const result = [&] {
        if constexpr (std::is_invocable_v<Function, Word>) {
          return function(a[lane]);
        } else if constexpr (std::is_invocable_v<Function, Word, Word>) {
          return function(a[lane], b[lane]);
        } else if constexpr (std::is_invocable_v<Function, Word, Word, Word>) {
          return function(a[lane], b[lane], c[lane]);
        } else {
          return function(a[lane], b[lane], c[lane], d[lane]);
        }
      }();
      if constexpr (requires { result.second; }) {
        rows.results[0][lane] = result.first;
        rows.results[1][lane] = result.second;
      } else {
        rows.results[0][lane] = result;
      }
    });
  };
}

/// What is taken off an opcode is not in it any more. `type` was its first format.
Compute integer_arithmetic(Opcode& opcode, Format type);
/// For `add`, `sub` and `mad` with a carry, which is their fourth source and their second result.
Compute carrying_arithmetic(Opcode& opcode, Format type);
Compute float_arithmetic(Opcode& opcode, Format type, std::size_t sources);
Compute conversion(Opcode& opcode, Format to, Format from);
/// `setp`, or with a `result`, `set`.
Compute comparison(Opcode& opcode, Format type, std::optional<Format> result, bool negates_third);

/// Of number `which` in the register.
[[nodiscard]] double decode_float(Format format, Word bits, int which = 0);
/// Rounds to the nearest.
[[nodiscard]] Word encode_float(Format format, double value);

}  // namespace transom::check
