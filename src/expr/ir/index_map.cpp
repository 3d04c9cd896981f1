#include "expr/ir/index_map.hpp"

#include <algorithm>
#include <numeric>

namespace transom::expr {

IndexMap::IndexMap() noexcept { std::iota(targets_.begin(), targets_.end(), 0); }

IndexMap IndexMap::before_permuting(Dims const& axes, std::size_t rank) const {
  IndexMap before;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] == new_axis) continue;
    before.targets_[rank - 1 - axes[axis]] = static_cast<std::uint8_t>(target(axis, axes.size()));
  }
  return before;
}

bool IndexMap::agrees(IndexMap const& other, Dims const& shape) const {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && target(axis, shape.size()) != other.target(axis, shape.size())) return false;
  }
  return true;
}

ConstView IndexMap::place(ConstView const& array) const {
  Dims shape;
  Dims strides;
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 1 || array.byte_strides()[axis] == 0) continue;
    std::size_t const back = target(axis, array.rank());
    while (shape.size() <= back) {
      shape.push_back(1);
      strides.push_back(0);
    }
    shape[back] = array.shape()[axis];
    strides[back] = array.byte_strides()[axis];
  }
  std::ranges::reverse(shape);
  std::ranges::reverse(strides);
  return {array.data(), array.dtype(), shape, strides, array.device()};
}

View IndexMap::unplace(View const& placed, Dims const& shape) const {
  Dims strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(
        shape[axis] == 1 ? 0 : placed.byte_strides()[placed.rank() - 1 - target(axis, shape.size())]);
  }
  return {placed.data(), placed.dtype(), shape, strides, placed.device()};
}

}  // namespace transom::expr
