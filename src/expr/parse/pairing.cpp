#include "expr/parse/pairing.hpp"

#include <algorithm>
#include <vector>

namespace transom::expr {
namespace {

/// The operands' axes that run along one axis of a value.
using Origins = std::set<OperandAxis>;
using TracedShape = std::vector<Origins>;

/// Follows the operands' axes through each node of the syntax, in order.
class Pairing {
 public:
  AxisPairs pairs(Syntax const& syntax, std::span<std::size_t const> ranks) && {
    for (Syntax::Node const& node : syntax.nodes) {
      shapes_.push_back(node.form == Form::operand ? of_operand(node.name, ranks[node.name]) : traced(node));
    }
    return std::move(pairs_);
  }

 private:
  using Form = Syntax::Form;

  static TracedShape of_operand(std::size_t operand, std::size_t rank) {
    TracedShape shape(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) shape[axis].emplace(operand, axis);
    return shape;
  }

  TracedShape traced(Syntax::Node const& node) {
    if (node.form == Form::literal) return {};
    TracedShape x = shapes_[node.arguments[0]];
    switch (node.form) {
      case Form::symbol:
      case Form::reflected:
      case Form::function:
        for (int at = 1; at < math::arity(node.op); ++at) x = broadcast(x, shapes_[node.arguments[at]]);
        return x;
      case Form::transpose:
        return permuted(node, x);
      case Form::matrix_transpose:
        std::swap(x[x.size() - 2], x.back());
        return x;
      case Form::reduction:
        return reduced(node, x);
      case Form::matmul:
        return matmul(x, shapes_[node.arguments[1]]);
      default:
        return x;
    }
  }

  static TracedShape permuted(Syntax::Node const& node, TracedShape const& x) {
    if (!node.axes) return {x.rbegin(), x.rend()};
    TracedShape shape;
    for (std::int64_t const axis : *node.axes) shape.push_back(x[axis < 0 ? axis + std::ssize(x) : axis]);
    return shape;
  }

  static TracedShape reduced(Syntax::Node const& node, TracedShape const& x) {
    TracedShape shape;
    for (std::int64_t axis = 0; axis < std::ssize(x); ++axis) {
      auto const is_this = [&](std::int64_t given) { return given == axis || given == axis - std::ssize(x); };
      if (node.axes && std::ranges::none_of(*node.axes, is_this)) {
        shape.push_back(x[axis]);
      } else if (node.keepdims) {
        shape.emplace_back();
      }
    }
    return shape;
  }

  TracedShape matmul(TracedShape const& a, TracedShape const& b) {
    auto const batch = [](TracedShape const& x) {
      return TracedShape(x.begin(), x.size() > 2 ? x.end() - 2 : x.begin());
    };
    meet(a.back(), b.size() > 1 ? b[b.size() - 2] : b.back());
    TracedShape shape = broadcast(batch(a), batch(b));
    if (a.size() > 1) shape.push_back(a[a.size() - 2]);
    if (b.size() > 1) shape.push_back(b.back());
    return shape;
  }

  TracedShape broadcast(TracedShape a, TracedShape b) {
    if (a.size() < b.size()) std::swap(a, b);
    for (std::size_t axis = 0; axis < b.size(); ++axis) {
      Origins& merged = a[a.size() - b.size() + axis];
      meet(merged, b[axis]);
      merged.merge(b[axis]);
    }
    return a;
  }

  void meet(Origins const& a, Origins const& b) {
    for (OperandAxis const& one : a) {
      for (OperandAxis const& other : b) {
        if (one != other) pairs_.insert(std::minmax(one, other));
      }
    }
  }

  std::vector<TracedShape> shapes_;
  AxisPairs pairs_;
};

}  // namespace

AxisPairs paired_axes(Syntax const& syntax, std::span<std::size_t const> ranks) {
  return Pairing().pairs(syntax, ranks);
}

}  // namespace transom::expr
