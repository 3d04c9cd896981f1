#include "expr/ir/pairing.hpp"

#include <algorithm>

namespace transom::expr {
namespace {

using Origins = std::set<AxisOrigin>;

class Pairing {
 public:
  explicit Pairing(Graph const& graph) : graph_(graph) {}

  AxisPairing run() && {
    for (GraphNode const& node : graph_.nodes) shapes_.push_back(traced(node));
    for (int const output : graph_.outputs) found_.outputs.push_back(shapes_[output]);
    return std::move(found_);
  }

 private:
  TracedShape traced(GraphNode const& node) {
    TracedShape shape(node.shape.size());
    if (node.is(Op::input)) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis].insert({{node.instruction.index, axis}});
    }
    for (std::size_t which = 0; which < node.arguments.size(); ++which) {
      TracedShape const& given = shapes_[node.arguments[which]];
      for (std::size_t axis = 0; axis < given.size(); ++axis) follow(node, which, axis, shape);
    }
    return shape;
  }

  void follow(GraphNode const& node, std::size_t which, std::size_t axis, TracedShape& shape) {
    using enum GraphNode::Kind;
    TracedShape const& given = shapes_[node.arguments[which]];
    std::size_t const back = given.size() - axis;
    if (node.kind == view) {
      auto const [own, start, step] = node.axes[axis];
      if (own == no_axis) return;
      bool const is_whole = step == 1 && node.shape[own] == graph_.nodes[node.arguments[0]].shape[axis];
      merge(shape[own], is_whole ? given[axis] : rearranged(given[axis]));
    } else if (node.kind == reshape) {
      for (Origins& origins : shape) origins.merge(rearranged(given[axis]));
    } else if ((node.kind == concatenate && axis == node.axis) || (node.kind == reinterpret && back == 1)) {
      shape[axis].merge(rearranged(given[axis]));
    } else if (node.kind == matmul && back == which + 1) {
      if (which == 1) meet(shapes_[node.arguments[0]].back(), given[axis]);
    } else if (node.kind != reduction || !node.reduced[axis]) {
      merge(shape[shape.size() - back], given[axis]);
    }
  }

  static Origins rearranged(Origins const& origins) {
    Origins marked;
    for (AxisOrigin const& origin : origins) marked.insert({origin.axis, true});
    return marked;
  }

  void merge(Origins& into, Origins const& more) {
    if (into == more) return;
    meet(into, more);
    into.insert(more.begin(), more.end());
  }

  void meet(Origins const& a, Origins const& b) {
    for (AxisOrigin const& one : a) {
      for (AxisOrigin const& other : b) {
        if (one.axis != other.axis) found_.pairs.insert(std::minmax(one, other));
      }
    }
  }

  Graph const& graph_;
  std::vector<TracedShape> shapes_;
  AxisPairing found_;
};

}  // namespace

AxisPairing pair_axes(Graph const& graph) { return Pairing(graph).run(); }

}  // namespace transom::expr
