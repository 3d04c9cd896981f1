#include "core/mirror.hpp"

#include <cstdint>

namespace transom {
namespace {

std::optional<Mirror> mirror_between(Dims const& extents, LoopNest::Operand const& a,
                                     LoopNest::Operand const& b) {
  if (a.data != b.data || a.element_size != b.element_size) return std::nullopt;
  Dims differing;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (a.strides[axis] != b.strides[axis]) differing.push_back(static_cast<std::int64_t>(axis));
  }
  if (differing.size() != 2) return std::nullopt;
  auto const inner = static_cast<std::size_t>(differing[0]);
  auto const outer = static_cast<std::size_t>(differing[1]);
  bool const swapped = a.strides[inner] == b.strides[outer] && a.strides[outer] == b.strides[inner];
  // The outer product of a vector with itself has nothing to gain.
  bool const broadcast = a.strides[inner] == 0 || a.strides[outer] == 0;
  if (!swapped || broadcast || extents[inner] != extents[outer]) return std::nullopt;
  return Mirror{inner, outer};
}

}  // namespace

std::optional<Mirror> find_mirror(LoopNest const& nest) {
  for (std::size_t second = 2; second < nest.operands.size(); ++second) {
    for (std::size_t first = 1; first < second; ++first) {
      if (auto mirror = mirror_between(nest.extents, nest.operands[first], nest.operands[second]))
        return mirror;
    }
  }
  return std::nullopt;
}

}  // namespace transom
