#include "gpu/tile/grid.hpp"

#include <algorithm>
#include <cstdlib>

#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

using kernels::none;
using math::divide_up;

/// How many values of a digit to take now, to have about `wanted`.
std::int64_t group_size(GridAxis const& digit, std::int64_t wanted) {
  if (digit.count < 2 * wanted) return digit.count;
  // Blocks beyond the end of a cut do nothing, so its groups need only be even. Other axes must divide.
  if (digit.edge != none) return divide_up(digit.count, digit.count / wanted);
  for (std::int64_t size = wanted; size <= std::min<std::int64_t>(4 * wanted, wanted + 64); ++size) {
    if (digit.count % size == 0) return size;
  }
  return digit.count;
}

/// Moves digits from `left` to `grid`, in an operand's order, until they step `bytes` through it.
void extend_runs(WordNest const& nest, int operand, std::int64_t bytes, std::vector<GridAxis>& left,
                 std::vector<GridAxis>& grid) {
  for (std::int64_t const axis : nest.orders[operand]) {
    auto const digit = std::ranges::find(left, axis, &GridAxis::axis);
    if (digit == left.end()) continue;
    std::int64_t const stride = std::max<std::int64_t>(1, std::abs(nest.stride(operand, axis)) * digit->step);
    if (stride >= bytes) return;
    std::int64_t const size = group_size(*digit, divide_up(bytes, stride));
    grid.push_back({size, digit->step, digit->axis, digit->edge});
    digit->count = divide_up(digit->count, size);
    digit->step *= size;
    if (digit->count == 1) left.erase(digit);
  }
}

/// Moves the digits of two mirrored axes from `left` to `grid`, as the three that `unfold_mirror` takes.
void pair_digits(int inner_axis, int outer_axis, std::vector<GridAxis>& left, std::vector<GridAxis>& grid) {
  auto const inner = std::ranges::find(left, inner_axis, &GridAxis::axis);
  auto const outer = std::ranges::find(left, outer_axis, &GridAxis::axis);
  if (inner == left.end() || outer == left.end()) return;
  std::int64_t const rows = std::max(inner->count, outer->count);  // A halo can add a tile to one.
  grid.push_back({.count = 2, .step = 0, .axis = inner_axis, .edge = none, .mirror_side = true});
  grid.push_back({rows / 2 + 1, inner->step, inner->axis, inner->edge});
  grid.push_back({rows, outer->step, outer->axis, outer->edge});
  std::erase_if(left,
                [&](GridAxis const& digit) { return digit.axis == inner_axis || digit.axis == outer_axis; });
}

/// How much of an axis a tile covers; 0 if that is not the same for all tiles.
int covered_extent(Box const& box, int axis) {
  for (BoxEdge const& edge : box.used()) {
    if (std::ranges::count(edge.axes(), axis) != 0) return edge.part_count == 1 ? edge.extent : 0;
  }
  return 1;
}

}  // namespace

bool is_symmetric(Box const& box, Mirror mirror) {
  int const extent = covered_extent(box, mirror.inner);
  return extent != 0 && extent == covered_extent(box, mirror.outer);
}

std::vector<GridAxis> make_grid(WordNest const& nest, Box const& box, kernels::Tile const& tile,
                                GridOrder order) {
  std::vector<GridAxis> left;
  AxisSet const boxed = box.axes();
  for (int axis = 0; axis < nest.rank(); ++axis) {
    auto const edge = std::ranges::find(box.used(), axis, &BoxEdge::axis);
    if (!boxed[axis]) left.push_back({nest.extent(axis), 1, axis, none});
    if (edge == box.used().end()) continue;
    int const number = static_cast<int>(edge - box.used().begin());
    if (std::int64_t const count = tile_count(nest, box, tile, number); count > 1) {
      left.push_back({count, edge->extent, axis, number});
    }
  }
  std::vector<GridAxis> grid;
  if (order.mirror && is_symmetric(box, *order.mirror)) {
    pair_digits(order.mirror->inner, order.mirror->outer, left, grid);
  }
  extend_runs(nest, kernels::output, order.output_bytes, left, grid);
  for (int const operand : nest.staged) extend_runs(nest, operand, order.input_bytes, left, grid);
  grid.insert(grid.end(), left.begin(), left.end());
  return grid;
}

double stretch_bytes(WordNest const& nest, Box const& box, std::span<GridAxis const> grid, double tiles,
                     int operand) {
  std::array<double, max_rank> covered;
  std::fill_n(covered.begin(), nest.rank(), 1.0);
  for (BoxEdge const& edge : box.used()) covered[edge.axis()] = edge.extent;
  for (GridAxis const& digit : grid) {
    double const taken = std::min(tiles, static_cast<double>(digit.count));
    covered[digit.axis] *= taken;
    tiles /= taken;
  }
  for (BoxEdge const& edge : box.used()) {
    for (int part = 1; part < edge.part_count; ++part) {
      int const inner = edge.parts[part - 1];
      covered[edge.parts[part]] = std::max(1.0, covered[inner] / static_cast<double>(nest.extent(inner)));
    }
  }

  double bytes = nest.word(operand);
  for (std::int64_t const axis : nest.orders[operand]) {
    if (static_cast<double>(std::abs(nest.stride(operand, axis))) != bytes) break;
    bytes *= std::min(covered[axis], static_cast<double>(nest.extent(axis)));
  }
  return bytes;
}

}  // namespace transom::gpu
