// Turns an enumerator that is known at run time into a template argument.
#pragma once

#include <type_traits>
#include <utility>

#include "math/value.hpp"

namespace transom::cpu {

/// Returns `choose(constant)`, where the constant equals `value`; or `Result{}` if it is none of `Choices`.
template <class Result, auto... Choices, class Enum, class Choose>
Result with_one_of(Enum value, Choose const& choose) {
  Result result{};
  (void)((value == Choices && (result = choose(std::integral_constant<Enum, Choices>()), true)) || ...);
  return result;
}

/// The same for every row of a table, which has `Count` of them.
template <class Result, int Count, class Enum, class Choose>
Result with_any_row(Enum value, Choose const& choose) {
  return [&]<int... Row>(std::integer_sequence<int, Row...>) {
    return with_one_of<Result, Enum{Row}...>(value, choose);
  }(std::make_integer_sequence<int, Count>());
}

}  // namespace transom::cpu
