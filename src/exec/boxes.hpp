// Cuts a loop nest into boxes that fit in memory, or in a message. All of it is pure.
#pragma once

#include <cstdint>
#include <optional>

#include "core/loop_nest.hpp"

namespace transom::exec {

struct Box {
  Dims begin;
  Dims extents;

  /// Of its first element, from the operand's.
  [[nodiscard]] std::int64_t offset_in(LoopNest::Operand const& operand) const;
};

std::optional<Box> intersection(Box const& a, Box const& b);

/// Boxes of one size, but for those at the ends. They are counted first along the first axis of `order`.
struct Grid {
  Dims extents;
  Dims box;
  Dims order;

  [[nodiscard]] std::int64_t boxes_along(std::size_t axis) const {
    return (extents[axis] - 1) / box[axis] + 1;
  }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] Box operator[](std::int64_t index) const;
};

/// How such a part lies in memory: dense, and in the operand's own order.
Dims packed_strides(Dims const& box, LoopNest::Operand const& operand);

/// The bytes that lie side by side in the operand, and the axes that they span as a count of
/// `axes_by_stride`.
struct Run {
  std::int64_t bytes;
  std::size_t axes;
};
Run run_in(Dims const& box, LoopNest::Operand const& operand);

/// Calls `visit(offset in the operand, offset in a packed buffer, bytes)`.
template <class Visit>
void for_each_run(Box const& box, LoopNest::Operand const& operand, Visit const& visit) {
  Dims const order = axes_by_stride(operand);
  Run const run = run_in(box.extents, operand);
  std::int64_t const first = box.offset_in(operand);
  for (std::int64_t index = 0, count = distinct_bytes(box.extents, operand) / run.bytes; index < count;
       ++index) {
    std::int64_t offset = first;
    std::int64_t rest = index;
    for (std::size_t at = run.axes; rest > 0; rest /= box.extents[order[at++]])
      offset += rest % box.extents[order[at]] * operand.strides[order[at]];
    visit(offset, index * run.bytes, static_cast<std::size_t>(run.bytes));
  }
}

/// Runs this long cost little more than their share of one sequential pass, even on a disk that seeks.
inline constexpr std::int64_t long_run_bytes = std::int64_t{1} << 20;

/// Boxes with the longest runs in every operand that `bytes` allow for all of them together. In a reduction a
/// box has some `terms` of each result, even if that takes more: or there would be as many partial results as
/// terms. It has all of the `whole` axes.
Grid boxes_for(LoopNest const& nest, std::int64_t bytes, std::int64_t terms = 16, Dims const& whole = {});

/// An element of a copy can be of any size. A large one becomes an axis, along which boxes can be cut. Its
/// words still hold whole numbers.
LoopNest with_small_elements(LoopNest nest);

/// Boxes that are each one run of a dense operand, of at most `bytes` or else one element.
Grid slabs_of(Dims const& extents, LoopNest::Operand const& operand, std::int64_t bytes);

}  // namespace transom::exec
