// Turns an enumerator that is known at run time into a template argument.
#pragma once

#include <type_traits>
#include <utility>

#include "math/operation.hpp"

namespace transom::cpu {

/// Returns `choose(constant)`, where the constant equals `value`; or `Result{}` if it is none of `Choices`.
template <class Result, auto... Choices, class Enum, class Choose>
Result with_one_of(Enum value, Choose const& choose) {
  Result result{};
  (void)((value == Choices && (result = choose(std::integral_constant<Enum, Choices>()), true)) || ...);
  return result;
}

/// The same for the enumerators from `First` to `Last`.
template <class Result, auto First, auto Last, class Enum, class Choose>
Result with_any_between(Enum value, Choose const& choose) {
  constexpr int first = static_cast<int>(First);
  return [&]<int... Index>(std::integer_sequence<int, Index...>) {
    return with_one_of<Result, Enum{first + Index}...>(value, choose);
  }(std::make_integer_sequence<int, static_cast<int>(Last) - first + 1>());
}

}  // namespace transom::cpu
