#include "expr/ir/axes.hpp"
#include <algorithm>
#include <limits>
#include "expr/ir/interpreter.hpp"
#include "expr/ir/promotion.hpp"
#include "os/counted.hpp"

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
int reduced_axes_node(GraphBuilder& graph, Reduce reduction, int x, AxisSet reduced) {
  Dims const shape = graph.shape(x);
  AxisSet long_axes;
  bool nothing_to_reduce = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    long_axes[axis] = reduced[axis] && shape[axis] != 1;
    nothing_to_reduce |= reduced[axis] && shape[axis] == 0;
  }
  auto const [combine, identity, widening] = traits_of(reduction);
  Type const type = result_type(reduction, graph.type(x));
  bool const has_identity = identity == math::Identity::zero || identity == math::Identity::one;
  if (nothing_to_reduce && !has_identity) {
    graph.site().fail("there is no {} of nothing, and an axis of shape {} is empty", name_of(combine),
                      to_string(shape));
  }
  if (long_axes.none()) {
    if (identity != math::Identity::zero || !is_inexact(type)) return graph.cast(x, type);
    // A sum starts from 0.0, and so turns -0.0 into it.
    return graph.apply(combine, {x, graph.constant(type, identity_of(reduction, type))});
  }
  int const terms = graph.cast(x, accumulator_type(reduction, graph.type(x)));
  if (nothing_to_reduce)
    return graph.constant(type, identity_of(reduction, type), reduced_shape(shape, reduced));
  if (reduction != Reduce::prod || !is_inexact(type)) return graph.reduce(reduction, terms, long_axes, type);
  // See math/product.hpp.
  Type const wide = graph.type(terms);
  int const logarithms = graph.apply(Op::log, {is_complex(wide) ? terms : graph.apply(Op::abs, {terms})});
  return graph.cast(graph.apply(Op::rescale, {graph.reduce(reduction, terms, long_axes, wide),
                                              graph.reduce(Reduce::sum, logarithms, long_axes, wide)}),
                    type);
}

}  // namespace

int transpose_node(GraphBuilder& graph, Syntax::Node const& call, int x) {
  Dims const& shape = graph.shape(x);
  if (!call.axes) {
    Dims reversed = every_axis(shape);
    std::ranges::reverse(reversed);
    return graph.permute(x, reversed);
  }
  // PyTorch's `x.transpose(i, j)` swaps two axes, and NumPy's lists them all.
  bool const may_be_swap = call.bare_axes && call.axes->size() == 2;
  if (call.axes->size() != shape.size()) {
    graph.site().fail("axes {} name {} axes, but shape {} has {}{}", to_string(Dims(*call.axes)),
                      call.axes->size(), to_string(shape), shape.size(),
                      may_be_swap ? "; list them all, or write .mT to swap the last two" : "");
  }
  Dims const axes = checked_axes(graph.site(), *call.axes, shape);
  if (may_be_swap && axes[0] == 0) {
    graph.site().fail("transpose{} swaps a matrix's axes in PyTorch but not in NumPy; write .mT to swap them",
                      to_string(Dims(*call.axes)));
  }
  return graph.permute(x, axes);
}

int matrix_transpose_node(GraphBuilder& graph, int x) {
  Dims axes = every_axis(graph.shape(x));
  if (axes.size() < 2) {
    graph.site().fail("'mT' swaps the last two axes, but the shape is {}", to_string(graph.shape(x)));
  }
  std::swap(axes[axes.size() - 2], axes[axes.size() - 1]);
  return graph.permute(x, axes);
}

int reduction_node(GraphBuilder& graph, Syntax::Node const& call, int x) {
  AxisSet const reduced = reduced_axes(graph.site(), call, graph.shape(x));
  int const reduced_node = reduced_axes_node(graph, call.reduction, x, reduced);
  if (call.keepdims) return reduced_node;
  Dims kept;
  for (std::int64_t const axis : every_axis(graph.shape(x))) {
    if (!reduced[axis]) kept.push_back(axis);
  }
  return graph.permute(reduced_node, kept);
}

namespace {

Dims batch_of(Dims const& shape) { return {shape.begin(), shape.end() - 2}; }
std::int64_t rows_of(Dims const& shape) { return shape[shape.size() - 2]; }
std::int64_t columns_of(Dims const& shape) { return shape[shape.size() - 1]; }

/// With K = 1 there is nothing to add up, and a column times a row is just their broadcast.
int outer_product_node(GraphBuilder& graph, int column, int row) {
  int const term = graph.apply(Op::multiply, {column, row});
  // A sum starts from +0, so it is never -0.
  return !is_inexact(graph.type(term)) ? term
                                       : graph.apply(Op::add, {term, graph.constant(graph.type(term), {})});
}

/// Both have at least two axes.
int matrices_node(GraphBuilder& graph, int a, int b, Dims const& shape) {
  Type const type = promote(graph.type(a), graph.type(b));
  std::int64_t const terms = columns_of(graph.shape(a));
  // Bools are counted, in a type that cannot wrap round to 0.
  Type const counter = terms <= std::numeric_limits<std::uint8_t>::max()    ? Type::uint8
                       : terms <= std::numeric_limits<std::uint16_t>::max() ? Type::uint16
                       : terms <= std::numeric_limits<std::uint32_t>::max() ? Type::uint32
                                                                            : Type::uint64;
  Type const working = type == Type::boolean ? counter : type;
  graph.check_size(shape, working);
  if (terms == 0) return graph.constant(type, {}, shape);
  int const left = graph.cast(a, working);
  int const right = graph.cast(b, working);
  return graph.cast(terms == 1 ? outer_product_node(graph, left, right) : graph.multiply(left, right, shape),
                    type);
}

}  // namespace

int matmul_node(GraphBuilder& graph, int a, int b) {
  Dims const given[2] = {graph.shape(a), graph.shape(b)};
  auto const refuse = [&](std::string_view reason) {
    graph.site().fail("shapes {} and {} cannot be multiplied as matrices: {}", to_string(given[0]),
                      to_string(given[1]), reason);
  };
  if (given[0].empty() || given[1].empty()) refuse("a number has no rows or columns; '*' scales by it");
  bool const is_row = given[0].size() == 1;
  bool const is_column = given[1].size() == 1;
  if (is_row) a = graph.permute(a, {new_axis, 0});
  if (is_column) b = graph.permute(b, {0, new_axis});
  Dims const left = graph.shape(a);
  Dims const right = graph.shape(b);
  if (columns_of(left) != rows_of(right)) {
    refuse(fmt::format("the first has {}, but the second has {}", counted(columns_of(left), "column"),
                       counted(rows_of(right), "row")));
  }
  if (!shapes_agree(batch_of(left), batch_of(right))) refuse("the axes before the last two do not broadcast");

  Dims shape = broadcast_shape(batch_of(left), batch_of(right));
  shape.push_back(rows_of(left));
  shape.push_back(columns_of(right));
  int const matmul = matrices_node(graph, a, b, shape);
  if (!is_row && !is_column) return matmul;
  Dims kept;
  for (std::int64_t axis = 0, rank = std::ssize(shape); axis < rank; ++axis) {
    if (!(is_row && axis == rank - 2) && !(is_column && axis == rank - 1)) kept.push_back(axis);
  }
  return graph.permute(matmul, kept);
}

}  // namespace transom::expr
