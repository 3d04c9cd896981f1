#include "expr/derive/shifts.hpp"

#include <algorithm>

namespace transom::expr {
namespace {

/// What happens to a value when an array `d` is added to the node in question.
struct Effect {
  enum class Kind { none, adds, scales, other };  ///< `times * unit * d`, or by the exponential of that.

  Kind kind = Kind::none;
  std::int64_t times = 0;
  int unit = 0;       ///< 1, or else some number that only this node knows.
  AxisSet axes = {};  ///< Along which `d` varies, counted from the last.
};

using Sort = Effect::Kind;

constexpr Effect unknown{Sort::other};

Effect combined(Sort kind, Effect a, Effect b, int sign) {
  for (Effect* const one : {&a, &b}) {
    Effect const& rest = one == &a ? b : a;
    if (one->kind == Sort::none) *one = {kind, 0, rest.unit, rest.axes};
  }
  if (a.kind != kind || b.kind != kind || a.unit != b.unit || a.axes != b.axes) return unknown;
  a.times += sign * b.times;
  return a.times == 0 ? Effect{} : std::abs(a.times) < 64 ? a : unknown;
}

Effect through_element(Graph const& graph, int at, Effect a, Effect const& b) {
  GraphNode const& node = graph.nodes[at];
  Op const op = node.instruction.op;
  if (op == Op::add || op == Op::subtract) return combined(Sort::adds, a, b, op == Op::add ? 1 : -1);
  if (op == Op::multiply || op == Op::divide) {
    auto const is_number = [&](Effect const& effect, int which) {
      return effect.kind == Sort::none && graph.nodes[node.arguments[which]].shape.empty();
    };
    if (a.kind == Sort::adds && is_number(b, 1)) return {Sort::adds, 1, at, a.axes};
    if (b.kind == Sort::adds && is_number(a, 0) && op == Op::multiply) return {Sort::adds, 1, at, b.axes};
    return combined(Sort::scales, a, b, op == Op::multiply ? 1 : -1);
  }
  if (op == Op::cast) return a;
  if (op == Op::exp && a.kind == Sort::adds) return {Sort::scales, a.times, a.unit, a.axes};
  if (op == Op::log && a.kind == Sort::scales) return {Sort::adds, a.times, a.unit, a.axes};
  return unknown;
}

/// The axes along which `d` varies must stay whole and in order.
Effect through_view(GraphNode const& node, Dims const& from, Effect effect) {
  AxisSet const given = std::exchange(effect.axes, {});
  std::int64_t last = no_axis;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (!given[from.size() - 1 - axis]) continue;
    AxisMap const& map = node.axes[axis];
    if (map.axis <= last || map.step != 1 || node.shape[map.axis] != from[axis]) return unknown;
    effect.axes.set(node.shape.size() - 1 - (last = map.axis));
  }
  return effect;
}

Effect effect_on(Graph const& graph, int at, Effect const& a, Effect const& b) {
  GraphNode const& node = graph.nodes[at];
  if (!is_float(node.instruction.type)) return unknown;
  if (node.kind == GraphNode::Kind::element) return through_element(graph, at, a, b);
  if (node.kind == GraphNode::Kind::view) return through_view(node, graph.nodes[node.arguments[0]].shape, a);
  if (node.kind != GraphNode::Kind::reduction || node.reduction != Reduce::sum || a.kind != Sort::scales)
    return unknown;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (node.reduced[axis] && a.axes[node.shape.size() - 1 - axis]) return unknown;
  }
  return a;
}

}  // namespace

bool is_only_a_shift(Graph const& graph, int node, std::span<int const> outputs) {
  std::vector<Effect> effects(std::max(node, std::ranges::max(outputs)) + 1);
  Dims const& shape = graph.nodes[node].shape;
  effects[node] = {Sort::adds, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    effects[node].axes[shape.size() - 1 - axis] = shape[axis] != 1;
  auto const is_unaffected = [&](int at) { return effects[at].kind == Sort::none; };
  for (int at = node + 1; at < std::ssize(effects); ++at) {
    std::vector<int> const& arguments = graph.nodes[at].arguments;
    if (!std::ranges::all_of(arguments, is_unaffected))
      effects[at] = effect_on(graph, at, effects[arguments.front()], effects[arguments.back()]);
  }
  return std::ranges::all_of(outputs, is_unaffected);
}

}  // namespace transom::expr
