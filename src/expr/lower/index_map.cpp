#include "expr/lower/index_map.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace transom::expr {
namespace {

struct Bounds {
  std::int64_t least;
  std::int64_t most;
};

Bounds bounds_of(Affine const& index, Extents const& extents) {
  Bounds bounds{index.offset, index.offset};
  for (std::size_t digit = 0; digit < extents.size(); ++digit)
    (index.steps[digit] < 0 ? bounds.least : bounds.most) += index.steps[digit] * (extents[digit] - 1);
  return bounds;
}

/// The index has values on both sides of `boundary`. This takes off as many values of its largest digit as
/// lie on one side, or else the one that straddles it.
Refinement cut_at(std::int64_t boundary, Affine const& index, Extents const& extents) {
  auto const magnitude = [](std::int64_t step) { return std::abs(step); };
  std::size_t const digit = std::ranges::max_element(index.steps, {}, magnitude) - index.steps.begin();
  std::int64_t const step = index.steps[digit];
  Extents first = extents;
  first[digit] = 1;
  auto const [least, most] = bounds_of(index, first);
  std::int64_t const room = step > 0 ? boundary - 1 - most : least - boundary;
  return {Refinement::Kind::cut, digit, room < 0 ? 1 : room / std::abs(step) + 1};
}

/// Leaves the quotient in `index`, and gives the remainder, if both are affine.
std::variant<Affine, Refinement> divide(Affine& index, std::int64_t divisor, Extents const& extents) {
  Affine rest = index;
  rest.offset %= divisor;
  for (std::int64_t& step : rest.steps) step %= divisor;
  auto const [least, most] = bounds_of(rest, extents);
  if (least >= 0 && most < divisor) {
    index.offset /= divisor;
    for (std::int64_t& step : index.steps) step /= divisor;
    return rest;
  }
  for (std::size_t digit = 0; digit < extents.size(); ++digit) {
    // After so many steps the remainder is back where it was.
    std::int64_t const period = divisor / std::gcd(divisor, rest.steps[digit]);
    if (period == 1 || period >= extents[digit]) continue;
    if (extents[digit] % period == 0) return Refinement{Refinement::Kind::split, digit, period};
    return Refinement{Refinement::Kind::cut, digit, extents[digit] / period * period};
  }
  return cut_at(least < 0 ? 0 : divisor, rest, extents);
}

/// Axes `[begin, end)` of a reshape hold the same elements as `[from_begin, from_end)` of its argument.
struct Group {
  std::size_t begin, end, from_begin, from_end;
};

std::vector<Group> groups_of(Dims const& shape, Dims const& from) {
  std::vector<Group> groups;
  Group group{};
  for (std::int64_t size = 1, from_size = 1; group.end < shape.size() || group.from_end < from.size();) {
    if (group.end < shape.size() && (size <= from_size || group.from_end == from.size())) {
      size *= shape[group.end++];
    } else {
      from_size *= from[group.from_end++];
    }
    if (size != from_size) continue;
    groups.push_back(group);
    group.begin = group.end;
    group.from_begin = group.from_end;
  }
  return groups;
}

std::variant<ArgumentMap, Refinement> reshaped_index(Dims const& shape, Dims const& from,
                                                     IndexMap const& index, Extents const& extents,
                                                     AxisSet joins) {
  Affine const zero = Affine::constant(0, extents.size());
  IndexMap mapped(from.size(), zero);
  for (Group const& group : groups_of(shape, from)) {
    Affine flat = zero;
    std::int64_t weight = 1;
    for (std::size_t axis = group.end; axis-- > group.begin; weight *= shape[axis])
      flat.add(index[axis], weight);

    // Axes that the argument joins need not be told apart: their innermost takes the index of them all.
    std::optional<std::size_t> innermost;
    std::int64_t run = 1;
    for (std::size_t axis = group.from_end; axis-- > group.from_begin;) {
      if (from[axis] == 1) continue;
      innermost = innermost.value_or(axis);
      run *= from[axis];
      weight /= from[axis];
      if (weight == 1) {
        mapped[*innermost] = flat;
      } else if (!joins[axis]) {
        auto const rest = divide(flat, std::exchange(run, 1), extents);
        if (auto const* const needed = std::get_if<Refinement>(&rest)) return *needed;
        mapped[*std::exchange(innermost, std::nullopt)] = std::get<Affine>(rest);
      }
    }
  }
  return ArgumentMap{0, std::move(mapped)};
}

bool view_joins(GraphNode const& view, Dims const& from, AxisSet joins, std::int64_t outer,
                std::int64_t inner) {
  auto const uses = [&](std::int64_t axis) { return std::ranges::count(view.axes, axis, &AxisMap::axis); };
  if (uses(outer) != 1 || uses(inner) != 1) return uses(outer) + uses(inner) == 0;
  std::size_t const axis = std::ranges::find(view.axes, inner, &AxisMap::axis) - view.axes.begin();
  if (!joins[axis] || view.axes[axis] != AxisMap{inner} || view.shape[inner] != from[axis]) return false;
  AxisMap const& above = view.axes[outer_axis(from, axis)];
  return above.axis == outer && above.step == 1;
}

}  // namespace

void Affine::add(Affine const& other, std::int64_t times) {
  offset += other.offset * times;
  for (std::size_t digit = 0; digit < steps.size(); ++digit) steps[digit] += other.steps[digit] * times;
}

Piece Piece::whole(Dims const& shape, AxisSet joined) {
  Piece piece;
  std::vector<std::size_t> innermost;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!joined[axis]) {
      piece.extents.push_back(1);
      innermost.emplace_back();
    }
    piece.extents.back() *= shape[axis];
    innermost.back() = axis;
  }
  piece.index.assign(shape.size(), Affine::constant(0, innermost.size()));
  for (std::size_t digit = 0; digit < innermost.size(); ++digit)
    piece.index[innermost[digit]].steps[digit] = 1;
  return piece;
}

std::vector<Piece> Piece::refined(Refinement const& how) const {
  auto const [kind, digit, at] = how;
  std::vector<Piece> pieces(kind == Refinement::Kind::cut ? 2 : 1, *this);
  pieces[0].extents[digit] = at;
  if (kind == Refinement::Kind::split) {
    // Digits stay in C order.
    pieces[0].extents.insert(pieces[0].extents.begin() + std::ssize(std::span(extents).first(digit)),
                             extents[digit] / at);
    for (Affine& axis : pieces[0].index)
      axis.steps.insert(axis.steps.begin() + static_cast<std::ptrdiff_t>(digit), axis.steps[digit] * at);
    return pieces;
  }
  pieces[1].extents[digit] -= at;
  for (Affine& axis : pieces[1].index) axis.offset += axis.steps[digit] * at;
  for (Piece& piece : pieces) {
    if (piece.extents[digit] > 1) continue;
    piece.extents.erase(piece.extents.begin() + static_cast<std::ptrdiff_t>(digit));
    for (Affine& axis : piece.index)
      axis.steps.erase(axis.steps.begin() + static_cast<std::ptrdiff_t>(digit));
  }
  return pieces;
}

std::int64_t outer_axis(Dims const& shape, std::size_t axis) {
  auto outer = static_cast<std::int64_t>(axis) - 1;
  while (outer != no_axis && shape[outer] == 1) --outer;
  return outer;
}

AxisSet joins_of(Graph const& graph, GraphNode const& node, std::vector<AxisSet> const& joins) {
  AxisSet found;
  if (size_of(node.shape) == 0) return found;
  for (std::int64_t axis = 0; axis < std::ssize(node.shape); ++axis) {
    std::int64_t const outer = outer_axis(node.shape, axis);
    if (node.shape[axis] == 1 || outer == no_axis) continue;
    found[axis] = std::ranges::all_of(node.arguments, [&](int argument) {
      Dims const& from = graph.nodes[argument].shape;
      if (node.kind == GraphNode::Kind::view) return view_joins(node, from, joins[argument], outer, axis);
      if (node.kind == GraphNode::Kind::reshape) {
        return std::ranges::any_of(groups_of(node.shape, from), [&](Group const& group) {
          return std::cmp_less_equal(group.begin, outer) && std::cmp_less(axis, group.end);
        });
      }
      if (std::ssize(node.shape) - std::ssize(from) > axis) return true;
      if (node.kind == GraphNode::Kind::concatenate &&
          (std::cmp_equal(node.axis, axis) || std::cmp_equal(node.axis, outer)))
        return false;
      std::int64_t const missing = std::ssize(node.shape) - std::ssize(from);
      bool const has_outer = outer >= missing && from[outer - missing] != 1;
      return from[axis - missing] == 1 ? !has_outer : has_outer && joins[argument][axis - missing];
    });
  }
  return found;
}

IndexMap broadcast_index(IndexMap const& index, Dims const& shape, std::size_t digits) {
  IndexMap own(index.end() - std::ssize(shape), index.end());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) own[axis] = Affine::constant(0, digits);
  }
  return own;
}

std::variant<ArgumentMap, Refinement> moved_index(Graph const& graph, GraphNode const& node,
                                                  IndexMap const& index, Extents const& extents,
                                                  AxisSet joins) {
  if (node.kind == GraphNode::Kind::reshape)
    return reshaped_index(node.shape, graph.nodes[node.arguments[0]].shape, index, extents, joins);
  ArgumentMap map{0, {}};
  if (node.kind == GraphNode::Kind::view) {
    for (auto const& [axis, start, step] : node.axes) {
      map.index.push_back(Affine::constant(start, extents.size()));
      if (axis != no_axis) map.index.back().add(index[axis], step);
    }
    return map;
  }
  map.index = index;
  Affine& along = map.index[node.axis];
  for (;; ++map.which) {
    std::int64_t const length = graph.nodes[node.arguments[map.which]].shape[node.axis];
    auto const [least, most] = bounds_of(along, extents);
    if (most < length) return map;
    if (least < length) return cut_at(length, along, extents);
    along.offset -= length;
  }
}

}  // namespace transom::expr
