#include "exec/boxes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/permutation.hpp"
#include "cpu/tile/arithmetic.hpp"

namespace transom::exec {
namespace {

/// With larger boxes nothing is faster, and less overlaps.
constexpr std::int64_t ample_box_bytes = std::int64_t{32} << 20;

class BoxGrower {
 public:
  BoxGrower(LoopNest const& nest, std::int64_t limit)
      : box(cpu::filled(nest.rank(), 1)), nest_(nest), limit_(limit) {}

  /// Doubles the box along the first of `axes` on which it is not whole, or lengthens it as far as the budget
  /// allows.
  bool grow(Dims const& axes) {
    auto const* const axis =
        std::ranges::find_if(axes, [&](std::int64_t at) { return box[at] < nest_.extents[at]; });
    if (axis == axes.end()) return false;
    std::int64_t const length = box[*axis];
    for (std::int64_t more = std::min(length, nest_.extents[*axis] - length); more > 0; more /= 2) {
      box[*axis] = length + more;
      if (bytes() <= limit_) return true;
    }
    box[*axis] = length;
    return false;
  }

  /// Lengthens the shortest run of any operand that is not in the box whole.
  bool grow_shortest_run() {
    LoopNest::Operand const* shortest = nullptr;
    std::int64_t least = long_run_bytes;
    for (LoopNest::Operand const& operand : nest_.operands) {
      std::int64_t const run = run_in(box, operand).bytes;
      if (run < least && distinct_bytes(box, operand) < distinct_bytes(nest_.extents, operand))
        std::tie(shortest, least) = std::pair(&operand, run);
    }
    return shortest != nullptr && grow(axes_by_stride(*shortest));
  }

  [[nodiscard]] std::int64_t bytes() const {
    std::int64_t sum = 0;
    for (LoopNest::Operand const& operand : nest_.operands) sum += distinct_bytes(box, operand);
    return sum;
  }

  Dims box;

 private:
  LoopNest const& nest_;
  std::int64_t limit_;
};

}  // namespace

std::int64_t Box::offset_in(LoopNest::Operand const& operand) const {
  return cpu::offset_of(begin, operand.strides);
}

std::optional<Box> intersection(Box const& a, Box const& b) {
  Box both;
  for (std::size_t axis = 0; axis < a.begin.size(); ++axis) {
    std::int64_t const begin = std::max(a.begin[axis], b.begin[axis]);
    std::int64_t const end = std::min(a.begin[axis] + a.extents[axis], b.begin[axis] + b.extents[axis]);
    if (end <= begin) return std::nullopt;
    both.begin.push_back(begin);
    both.extents.push_back(end - begin);
  }
  return both;
}

std::int64_t Grid::size() const {
  std::int64_t count = 1;
  for (std::int64_t const axis : order) count *= boxes_along(axis);
  return count;
}

Box Grid::operator[](std::int64_t index) const {
  Box found{box, box};
  for (std::int64_t const axis : order) {
    found.begin[axis] = index % boxes_along(axis) * box[axis];
    found.extents[axis] = std::min(box[axis], extents[axis] - found.begin[axis]);
    index /= boxes_along(axis);
  }
  return found;
}

Dims packed_strides(Dims const& box, LoopNest::Operand const& operand) {
  Dims strides = operand.strides;
  std::int64_t stride = operand.element_size;
  for (std::int64_t const axis : axes_by_stride(operand)) {
    if (strides[axis] != 0) strides[axis] = std::exchange(stride, stride * box[axis]);
  }
  return strides;
}

Run run_in(Dims const& box, LoopNest::Operand const& operand) {
  Run run{operand.element_size, 0};
  for (std::int64_t const axis : axes_by_stride(operand)) {
    if (operand.strides[axis] != run.bytes) break;
    run = {run.bytes * box[axis], run.axes + 1};
  }
  return run;
}

Grid boxes_for(LoopNest const& nest, std::int64_t bytes, std::int64_t terms, Dims const& whole) {
  BoxGrower grower(nest, bytes);
  Dims reduced_axes;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    if (nest.output().strides[axis] != 0) continue;
    reduced_axes.push_back(static_cast<std::int64_t>(axis));
    grower.box[axis] = std::min(nest.extents[axis], terms);
    terms = cpu::divide_up(terms, grower.box[axis]);
  }
  for (std::int64_t const axis : whole) grower.box[axis] = nest.extents[axis];
  while (grower.grow_shortest_run()) {
  }
  Dims const all = identity_axes(nest.rank());
  while (grower.bytes() < ample_box_bytes && (grower.grow(reduced_axes) || grower.grow(all))) {
  }
  return {nest.extents, grower.box, all};
}

LoopNest with_small_elements(LoopNest nest) {
  constexpr std::int64_t largest_element = 256;
  std::int64_t const size = nest.output().element_size;
  if (size <= largest_element) return nest;
  std::int64_t const word = std::gcd(size, 16);
  auto const prepend = [](Dims& dims, std::int64_t value) {
    dims.push_back(value);
    std::rotate(dims.begin(), dims.end() - 1, dims.end());
  };
  prepend(nest.extents, size / word);
  for (LoopNest::Operand& operand : nest.operands) prepend(operand.strides, operand.element_size = word);
  return nest;
}

Grid slabs_of(Dims const& extents, LoopNest::Operand const& operand, std::int64_t bytes) {
  Grid grid{extents, extents, axes_by_stride(operand)};
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    grid.box[axis] = std::clamp<std::int64_t>(bytes / operand.strides[axis], 1, extents[axis]);
  return grid;
}

}  // namespace transom::exec
