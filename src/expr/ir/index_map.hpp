// Transposes cost nothing because they are pushed down to the arrays: `(A + B).T` reads `A.T` and `B.T`.
#pragma once

#include <array>
#include <cstdint>

#include "transom/view.hpp"

namespace transom::expr {

/// Among the axes of a permutation, one of size 1 that its argument does not have.
inline constexpr std::int64_t new_axis = -1;

/// Which axis of a step each axis of an array runs along. Both are counted from the back, so that
/// broadcasting changes nothing. An axis of size 1 runs along none, and its entry means nothing.
class IndexMap {
 public:
  /// Each axis stays where it is.
  IndexMap() noexcept;

  /// That of `x`, if this is that of `transpose(x, axes)`. `rank` is that of `x`.
  [[nodiscard]] IndexMap before_permuting(Dims const& axes, std::size_t rank) const;
  /// Whether an array of this shape ends up the same.
  [[nodiscard]] bool agrees(IndexMap const& other, Dims const& shape) const;

  /// The array as the step sees it, with size 1 wherever it repeats and no such axis in front. Two arrays
  /// that give a step the same elements therefore come out equal.
  [[nodiscard]] ConstView place(ConstView const& array) const;
  /// The other way: the array of this shape that is placed as `placed`.
  [[nodiscard]] View unplace(View const& placed, Dims const& shape) const;

 private:
  [[nodiscard]] std::size_t target(std::size_t axis, std::size_t rank) const {
    return targets_[rank - 1 - axis];
  }

  std::array<std::uint8_t, max_rank> targets_;
};

}  // namespace transom::expr
