#include "expr/axes.hpp"

#include <algorithm>

namespace transom::expr {
namespace {

Dims every_axis(Dims const& shape) {
  Dims axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) axes.push_back(static_cast<std::int64_t>(axis));
  return axes;
}

/// Counted from the front.
Dims checked_axes(Site const& site, std::vector<std::int64_t> const& given, Dims const& shape) {
  auto const rank = static_cast<std::int64_t>(shape.size());
  Dims axes;
  for (std::int64_t const axis : given) {
    if (axis < -rank || axis >= rank)
      site.fail("axis {} is out of range for shape {}", axis, to_string(shape));
    std::int64_t const from_front = axis < 0 ? axis + rank : axis;
    if (std::ranges::count(axes, from_front) != 0) {
      site.fail("axes {} repeat axis {}", to_string(Dims(given)), from_front);
    }
    axes.push_back(from_front);
  }
  return axes;
}

AxisSet reduced_axes(Site const& site, Syntax::Node const& call, Dims const& shape) {
  // NumPy lets an array of rank 0 pass for one of rank 1 here.
  if (shape.empty() && call.bare_axes && (call.axes->front() == 0 || call.axes->front() == -1)) return {};
  AxisSet reduced;
  for (std::int64_t const axis : call.axes ? checked_axes(site, *call.axes, shape) : every_axis(shape)) {
    reduced.set(axis);
  }
  return reduced;
}

/// As with `keepdims`.
int folded_node(TreeBuilder& tree, Op fold, int x, AxisSet reduced) {
  Dims const shape = tree.shape(x);
  AxisSet long_axes;
  bool nothing_to_fold = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    long_axes[axis] = reduced[axis] && shape[axis] != 1;
    nothing_to_fold |= reduced[axis] && shape[axis] == 0;
  }
  if (fold != Op::add) {
    if (nothing_to_fold) {
      tree.site().fail("there is no {} of nothing, and an axis of shape {} is empty", name_of(fold),
                       to_string(shape));
    }
    return long_axes.any() ? tree.reduce(fold, x, long_axes, tree.type(x)) : x;
  }

  Type const type = sum_type(tree.type(x));
  if (long_axes.none()) {
    // A sum starts from 0.0, and so turns -0.0 into it.
    if (category_of(type) == Category::integer) return tree.cast(x, type);
    return tree.apply(Op::add, {x, tree.constant(type, {})});
  }
  int const terms = tree.cast(x, accumulator_type(tree.type(x)));
  if (nothing_to_fold) return tree.constant(type, {}, reduced_shape(shape, reduced));
  return tree.reduce(fold, terms, long_axes, type);
}

}  // namespace

int transpose_node(TreeBuilder& tree, Syntax::Node const& call, int x) {
  Dims const& shape = tree.shape(x);
  if (!call.axes) {
    Dims reversed = every_axis(shape);
    std::ranges::reverse(reversed);
    return tree.permute(x, reversed);
  }
  // PyTorch's `x.transpose(i, j)` swaps two axes, and NumPy's lists them all.
  bool const may_be_swap = call.bare_axes && call.axes->size() == 2;
  if (call.axes->size() != shape.size()) {
    tree.site().fail("axes {} name {} axes, but shape {} has {}{}", to_string(Dims(*call.axes)),
                     call.axes->size(), to_string(shape), shape.size(),
                     may_be_swap ? "; list them all, or write .mT to swap the last two" : "");
  }
  Dims const axes = checked_axes(tree.site(), *call.axes, shape);
  if (may_be_swap && axes[0] == 0) {
    tree.site().fail("transpose{} swaps a matrix's axes in PyTorch but not in NumPy; write .mT to swap them",
                     to_string(Dims(*call.axes)));
  }
  return tree.permute(x, axes);
}

int matrix_transpose_node(TreeBuilder& tree, int x) {
  Dims axes = every_axis(tree.shape(x));
  if (axes.size() < 2) {
    tree.site().fail("'mT' swaps the last two axes, but the shape is {}", to_string(tree.shape(x)));
  }
  std::swap(axes[axes.size() - 2], axes[axes.size() - 1]);
  return tree.permute(x, axes);
}

int reduction_node(TreeBuilder& tree, Syntax::Node const& call, int x) {
  AxisSet const reduced = reduced_axes(tree.site(), call, tree.shape(x));
  int const folded = folded_node(tree, call.op, x, reduced);
  if (call.keepdims) return folded;
  Dims kept;
  for (std::int64_t const axis : every_axis(tree.shape(x))) {
    if (!reduced[axis]) kept.push_back(axis);
  }
  return tree.permute(folded, kept);
}

}  // namespace transom::expr
