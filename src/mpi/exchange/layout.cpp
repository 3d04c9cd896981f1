#include "mpi/exchange/layout.hpp"

#include <algorithm>

#include "core/permutation.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "os/fail.hpp"

namespace transom::exchange {
namespace {

/// One with no axes at all stands for an empty one.
void check_block(char const* name, Box& block, Dims const& shape) {
  if (block.begin.empty() && block.extents.empty()) {
    block = {shape, shape};
    std::ranges::fill(block.extents, 0);
  }
  bool is_inside = block.begin.size() == shape.size() && block.extents.size() == shape.size();
  for (std::size_t axis = 0; is_inside && axis < shape.size(); ++axis) {
    is_inside = block.begin[axis] >= 0 && block.extents[axis] >= 0 &&
                block.extents[axis] <= shape[axis] - block.begin[axis];
  }
  if (is_inside) return;
  fail(ErrorCode::invalid_argument, "plan: the {} block, of shape {} at {}, is not within the {}'s shape {}",
       name, to_string(block.extents), to_string(block.begin), name, to_string(shape));
}

}  // namespace

Box block_of(Dims const& shape, Dims const& grid, std::int64_t rank) {
  auto const any_below = [](Dims const& dims, int least) {
    return std::ranges::any_of(dims, [&](auto n) { return n < least; });
  };
  if (grid.size() != shape.size() || any_below(grid, 1) || any_below(shape, 0) || rank < 0) {
    fail(ErrorCode::invalid_argument, "block: a grid of {} does not cut shape {} for rank {}",
         to_string(grid), to_string(shape), rank);
  }
  Box block{shape, shape};
  for (std::size_t axis = shape.size(); axis-- > 0; rank /= grid[axis]) {
    auto const [begin, end] = cpu::part_of(shape[axis], rank % grid[axis], grid[axis]);
    block.begin[axis] = begin;
    block.extents[axis] = end - begin;
  }
  if (rank > 0) std::ranges::fill(block.extents, 0);
  return block;
}

Layout checked(Layout layout) {
  auto& [shape, axes, in, out, memory] = layout;
  if (shape.empty())
    fail(ErrorCode::invalid_argument, "plan: an array with no axes cannot be held in blocks");
  static_cast<void>(ConstView(&layout, uint8, shape));  // It refuses a size that is negative or overflows.
  Dims const given = axes;
  for (std::int64_t& axis : axes) axis += axis < 0 ? std::ssize(shape) : 0;
  if (!std::ranges::is_permutation(axes, identity_axes(shape.size())))
    fail(ErrorCode::invalid_argument, "plan: axes {} are not a permutation of {} axes", to_string(given),
         shape.size());
  check_block("input", in, shape);
  check_block("result", out, permuted(shape, axes));
  Box const in_result = out;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    out.begin[axes[at]] = in_result.begin[at];
    out.extents[axes[at]] = in_result.extents[at];
  }
  return layout;
}

Routes plan_routes(int rank, int size, BlockOfRank const& in, BlockOfRank const& out) {
  Box const own_in = in(rank);
  Box const own_out = out(rank);
  Routes routes;
  std::int64_t missing = cpu::volume(own_out.extents);
  for (int turn = 0; turn < size; ++turn) {
    int const target = (rank + turn) % size;
    int const source = (rank + size - turn) % size;
    if (turn != 0 && intersection(own_in, in(target)))
      fail(ErrorCode::invalid_argument, "plan: the input block overlaps that of rank {}", target);
    if (auto const box = intersection(own_in, out(target)); box && turn != 0)
      routes.sends.push_back({target, *box});
    if (auto const box = intersection(in(source), own_out)) {
      (turn == 0 ? routes.kept : routes.receives).push_back({source, *box});
      missing -= cpu::volume(box->extents);
    }
  }
  // Less than none means that others' inputs overlap, which they report.
  if (missing > 0)
    fail(ErrorCode::invalid_argument, "plan: {} elements of the result block are in no rank's input",
         missing);
  return routes;
}

exec::Grid messages_of(Box const& box, Dims const& axes, std::int64_t element_bytes, std::int64_t bytes) {
  auto const dense = [&](Dims const& order) {
    return LoopNest::Operand{nullptr, element_bytes, strides_in_order(box.extents, order, element_bytes)};
  };
  return exec::boxes_for({box.extents, {dense(axes), dense(identity_axes(axes.size()))}}, 2 * bytes);
}

}  // namespace transom::exchange
