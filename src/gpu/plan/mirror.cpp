#include "gpu/plan/mirror.hpp"

#include <algorithm>
#include <vector>

namespace transom::gpu {
namespace {

std::optional<Mirror> mirror_between(WordNest const& nest, int a, int b) {
  if (nest.address(a) != nest.address(b)) return std::nullopt;
  std::vector<int> differing;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (nest.stride(a, axis) != nest.stride(b, axis)) differing.push_back(axis);
  }
  if (differing.size() != 2) return std::nullopt;
  int const inner = differing[0];
  int const outer = differing[1];
  bool const swapped = nest.extent(inner) == nest.extent(outer) &&
                       nest.stride(a, inner) == nest.stride(b, outer) &&
                       nest.stride(a, outer) == nest.stride(b, inner);
  // A vector against its own transpose, `x - x.T`, is too small to matter.
  bool const broadcast = nest.stride(a, inner) == 0 || nest.stride(a, outer) == 0;
  return swapped && !broadcast ? std::optional(Mirror{inner, outer}) : std::nullopt;
}

/// How much of an axis a tile covers; 0 if that is not the same for all tiles.
int covered_extent(Box const& box, int axis) {
  for (BoxEdge const& edge : box.used()) {
    if (std::ranges::count(edge.axes(), axis) != 0) return edge.part_count == 1 ? edge.extent : 0;
  }
  return 1;
}

}  // namespace

std::optional<Mirror> find_mirror(WordNest const& nest) {
  for (int a = 1; a < nest.operand_count(); ++a) {
    for (int b = a + 1; b < nest.operand_count(); ++b) {
      if (std::optional<Mirror> const mirror = mirror_between(nest, a, b)) return mirror;
    }
  }
  return std::nullopt;
}

bool is_symmetric(Box const& box, Mirror mirror) {
  int const extent = covered_extent(box, mirror.inner);
  return extent != 0 && extent == covered_extent(box, mirror.outer);
}

}  // namespace transom::gpu
