// The table of reductions. One starts from its identity, combines terms in any order, and finishes by casting
// its accumulator to the result's type.
#pragma once

#include "math/operations.hpp"

namespace transom::math {

/// NumPy has no `lowest` or `highest` to start from, and so refuses to reduce nothing with those.
enum class Identity { zero, one, lowest, highest };

/// `none` keeps the terms' type. The others take bools and integers to 64 bits, and accumulate floats in
/// parts of at least that size.
enum class Widen { none, float32, float64 };

// clang-format off
#define TRANSOM_REDUCTIONS(ROW)                    \
  /*  name  combine          identity  widening */ \
  ROW(sum,  add,             zero,     float32)    \
  ROW(prod, multiply_scaled, one,      float64)    \
  ROW(min,  minimum,         highest,  none)       \
  ROW(max,  maximum,         lowest,   none)
// clang-format on

enum class Reduce : int { TRANSOM_REDUCTIONS(TRANSOM_ENUMERATOR) };

inline constexpr int reduce_count = 0 TRANSOM_REDUCTIONS(TRANSOM_PLUS_ONE);

struct ReduceTraits {
  Op combine;
  Identity identity;
  Widen widening;
};

TRANSOM_INLINE constexpr ReduceTraits traits_of(Reduce reduction) {
#define TRANSOM_ROW(name, combine, identity, widening) \
  case Reduce::name:                                   \
    return {Op::combine, Identity::identity, Widen::widening};
  switch (reduction) { TRANSOM_REDUCTIONS(TRANSOM_ROW) }
#undef TRANSOM_ROW
  return {};
}

TRANSOM_INLINE constexpr Op combine_of(Reduce reduction) { return traits_of(reduction).combine; }

}  // namespace transom::math
