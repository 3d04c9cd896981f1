// The vector loops of a reduction. They widen elements to the accumulator's type as they load them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/kernels/loops.hpp"

namespace transom::cpu {

struct FoldLoops {
  /// Folds each of `segments` consecutive stretches of `length` elements into its own accumulator.
  using Along = void (*)(std::byte* accumulators, std::byte const* from, std::int64_t length,
                         std::int64_t segments);

  Loop across;            ///< Its first argument is the accumulators, and its second an element for each.
  Along along = nullptr;  ///< If there is one, it takes no length below `across.lanes`.
};

/// For `add`, `minimum` or `maximum` of elements of type `argument`, if the instruction set has them.
std::optional<FoldLoops> fold_loops(Signature signature);

}  // namespace transom::cpu
