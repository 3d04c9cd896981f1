#include "expr/derive/adjoints.hpp"

#include <algorithm>
#include <utility>

#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "expr/ir/products.hpp"
#include "expr/ir/reductions.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/parser.hpp"
#include "math/arithmetic.hpp"

namespace transom::expr {
namespace {

/// With zeros around it, so that it begins at `start` of `extent`.
int padded(GraphBuilder& graph, int x, std::size_t axis, std::int64_t start, std::int64_t extent) {
  auto const gap = [&](std::int64_t length) {
    Dims shape = graph.shape(x);
    shape[axis] = length;
    return zeros(graph, graph.type(x), shape);
  };
  return graph.concatenate({gap(start), x, gap(extent - start - graph.shape(x)[axis])}, axis);
}

/// Puts element `i` at `start + step * i` of an axis that has `extent`, and zeros between.
int scattered(GraphBuilder& graph, int x, std::size_t axis, AxisMap map, std::int64_t extent) {
  Dims shape = graph.shape(x);
  std::int64_t const count = shape[axis];
  if (map.step < 0) {
    x = graph.slice(x, axis, count - 1, count, -1);
    map = {map.axis, map.start + map.step * (count - 1), -map.step};
  }
  if (map.step == 1 || count == 1) return padded(graph, x, axis, map.start, extent);
  std::int64_t const cells = math::divide_up(extent, map.step);
  x = insert_axes(graph, x, static_cast<std::int64_t>(axis) + 1);
  x = padded(graph, padded(graph, x, axis + 1, map.start % map.step, map.step), axis, map.start / map.step,
             cells);
  shape[axis] = cells * map.step;
  return graph.slice(graph.reshape(x, shape), axis, 0, extent);
}

/// Moves the `inner` axes of a stack of matrices into the axis that is `back` from the end, and leaves them
/// with size 1.
int folded(GraphBuilder& graph, int x, AxisSet inner, std::size_t back) {
  Dims const given = graph.shape(x);
  std::size_t const into = given.size() - back;
  Dims axes;
  Dims shape = reduced_shape(given, inner);
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    for (std::size_t other = 0; axis == into && other < given.size(); ++other) {
      if (!inner[other]) continue;
      axes.push_back(static_cast<std::int64_t>(other));
      shape[into] *= given[other];
    }
    if (!inner[axis]) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return graph.reshape(graph.permute(x, axes), shape);
}

/// The axes of `whole` along which an array of that shape is repeated.
AxisSet broadcast_axes(Dims const& shape, Dims const& whole) {
  AxisSet axes;
  std::size_t const missing = whole.size() - shape.size();
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    axes[axis] = whole[axis] != 1 && (axis < missing || shape[axis - missing] == 1);
  return axes;
}

}  // namespace

Type precise(Type type) { return is_float(type) && math::size_of(type) < 4 ? Type::float32 : type; }

int apply_rule(TermBuilder& graph, std::string_view text, std::function<Term(char)> const& named) {
  Site const site = graph.site;
  Syntax rule = parse(text);
  rule.text.clear();  // No error shall point into it.
  for (Syntax::Node& node : rule.nodes) node.mark = node.extent = {};
  Term const result =
      terms_of(graph, rule, [&](std::size_t name) { return named(rule.names[name][0]); })[rule.result];
  graph.site = site;
  return as_array(graph, result);
}

Term axes_term(TermBuilder& graph, AxisSet axes) {
  std::vector<Term> listed;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis]) listed.push_back(Term::of_number(static_cast<Integer>(axis)));
  }
  return graph.tuple(std::move(listed));
}

int zeros(GraphBuilder& graph, Type type, Dims const& shape) {
  return graph.constant(type, to_value(0.0, type), shape);
}

int summed_to(TermBuilder& graph, int x, Dims const& shape) {
  if (AxisSet const axes = broadcast_axes(shape, graph.shape(x)); axes.any()) {
    Term const terms = Term::of_node(graph.cast(x, precise(graph.type(x))));
    x = reduction_term(graph, Reduce::sum, std::array{terms, axes_term(graph, axes), Term::of_number(true)})
            .node;
  }
  return graph.reshape(x, shape);
}

int view_adjoint(TermBuilder& graph, GraphNode const& node, int cotangent) {
  Dims const whole = graph.shape(node.arguments[0]);
  // One dtype has no zero to put in the gaps.
  if (is_minifloat(graph.type(cotangent))) cotangent = graph.cast(cotangent, Type::float32);
  if (size_of(node.shape) == 0) return zeros(graph, graph.type(cotangent), whole);
  Dims read = node.shape;
  for (std::int64_t axis = 0; axis < std::ssize(read); ++axis) {
    if (std::ranges::count(node.axes, axis, &AxisMap::axis) == 0) read[axis] = 1;
  }

  // Back to the argument's axes. A diagonal is repeated along all but the first of its own, and then masked.
  Dims shape;
  std::vector<AxisMap> first(read.size());
  for (AxisMap const& map : node.axes) {
    if (map.axis != no_axis && first[map.axis].axis == no_axis) first[map.axis].axis = std::ssize(shape);
    shape.push_back(map.axis == no_axis ? 1 : read[map.axis]);
  }
  int x = graph.view(summed_to(graph, cotangent, read), shape, first);
  auto const numbers_along = [&](std::int64_t axis) {
    return insert_axes(graph, graph.indices(shape[axis]), 1, std::ssize(shape) - 1 - axis);
  };
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1 || first[node.axes[axis].axis].axis == axis) continue;
    int const meet =
        graph.apply(Op::equal, {numbers_along(axis), numbers_along(first[node.axes[axis].axis].axis)});
    x = graph.apply(Op::where, {meet, x, zeros(graph, graph.type(x), {})});
  }
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    x = scattered(graph, x, axis, node.axes[axis], whole[axis]);
  return x;
}

int concatenation_adjoint(GraphBuilder& graph, GraphNode const& node, std::size_t which, int cotangent) {
  std::int64_t start = 0;
  for (int const part : std::span(node.arguments).first(which)) start += graph[part].shape[node.axis];
  return graph.slice(cotangent, node.axis, start, graph[node.arguments[which]].shape[node.axis]);
}

std::optional<int> reinterpretation_adjoint(GraphBuilder& graph, GraphNode const& node, int cotangent) {
  Type const from = graph.type(node.arguments[0]);
  Type const to = node.instruction.type;
  if (part_type(from) != part_type(to)) return std::nullopt;
  cotangent = graph.cast(cotangent, to);
  if (is_complex(to)) cotangent = graph.apply(Op::conj, {cotangent});
  cotangent = graph.reinterpret(cotangent, to_dtype(from), graph.shape(node.arguments[0]));
  return is_complex(from) ? graph.apply(Op::conj, {cotangent}) : cotangent;
}

// The matrices of a stack that share one factor are stacked into one matmul, which then adds up their shares.
int matmul_adjoint(GraphBuilder& graph, GraphNode const& node, std::size_t which, int cotangent) {
  Dims const shape = graph.shape(node.arguments[which]);
  std::size_t const rank = node.shape.size();
  AxisSet const shared = broadcast_axes(shape, node.shape).reset(rank - 1).reset(rank - 2);
  int const other = node.arguments[1 - which];
  Dims swapped;
  for (std::size_t axis = 0; axis < rank; ++axis)
    swapped.push_back(static_cast<std::int64_t>(axis + 2 < rank ? axis : 2 * rank - 3 - axis));
  int left = graph.cast(cotangent, node.instruction.type);
  int right =
      graph.permute(insert_axes(graph, other, 0, std::ssize(node.shape) - graph.rank(other)), swapped);
  if (which == 1) std::swap(left, right);
  left = folded(graph, left, shared, 1);
  return graph.reshape(matmul_node(graph, left, folded(graph, right, shared, 2)), shape);
}

}  // namespace transom::expr
