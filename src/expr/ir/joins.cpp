// The functions that put arrays, or copies of one, side by side.
#include <algorithm>

#include "core/addressable.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"

namespace transom::expr {
namespace {

std::vector<int> arrays_in(TermBuilder& graph, Term const& term) {
  if (!term.is_tuple() || term.items.empty()) graph.fail_expecting("a list of arrays", term);
  std::vector<int> nodes;
  for (Term const& item : term.items) nodes.push_back(as_array(graph, item));
  return nodes;
}

int flattened(GraphBuilder& graph, int x) { return graph.reshape(x, {size_of(graph.shape(x))}); }

int join(GraphBuilder& graph, std::vector<int> nodes, std::size_t axis) {
  Dims const first = graph.shape(nodes[0]);
  bool is_mixed = false;
  for (int const node : nodes) {
    Dims shape = graph.shape(node);
    if (shape.size() == first.size()) shape[axis] = first[axis];
    if (shape != first) {
      graph.site.fail("shapes {} and {} cannot be joined along axis {}", to_string(first),
                      to_string(graph.shape(node)), axis);
    }
    is_mixed |= graph[node].dtype != graph[nodes[0]].dtype;
  }
  if (is_mixed) {
    // Floats first: int8 and uint8 beside a float16 are float16, though alone they are int16.
    std::vector<Type> types;
    types.reserve(nodes.size());
    for (int const node : nodes) types.push_back(graph.type(node));
    std::ranges::sort(types, std::greater(), [](Type type) { return category_of(type); });
    Type common = types[0];
    for (Type const type : types) common = promote(common, type);
    for (int& node : nodes) node = graph.cast(node, common);
  }
  return graph.concatenate(std::move(nodes), axis);
}

/// With `is_inner` each element `count` times, and otherwise the whole axis.
int repeated(GraphBuilder& graph, int x, std::size_t axis, std::int64_t count, bool is_inner) {
  if (count < 0) graph.site.fail("an array cannot be repeated {} times", count);
  if (count == 1) return x;
  Dims shape = graph.shape(x);
  std::size_t const added = axis + (is_inner ? 1 : 0);
  int const spread = insert_axes(graph, x, static_cast<std::int64_t>(added));
  Dims copies = graph.shape(spread);
  copies[added] = count;
  int const all = graph.broadcast(spread, copies);
  shape[axis] *= count;
  return graph.reshape(all, shape);
}

/// `count` elements of `x` repeated without end along an axis, from number `start` on, which may be negative.
void add_cycle(GraphBuilder& graph, std::vector<int>& parts, int x, std::size_t axis, std::int64_t start,
               std::int64_t count) {
  std::int64_t const period = graph.shape(x)[axis];
  start = (start % period + period) % period;
  std::int64_t const head = std::min(count, (period - start) % period);
  parts.push_back(graph.slice(x, axis, start, head));
  parts.push_back(repeated(graph, x, axis, (count - head) / period, false));
  parts.push_back(graph.slice(x, axis, 0, (count - head) % period));
}

int rolled(GraphBuilder& graph, int x, std::size_t axis, std::int64_t shift) {
  std::int64_t const extent = graph.shape(x)[axis];
  if (extent == 0) return x;
  std::vector<int> parts;
  add_cycle(graph, parts, x, axis, -shift, extent);
  return graph.concatenate(parts, axis);
}

Term shifted_by_half(TermBuilder& graph, Arguments given, int sign) {
  int x = as_array(graph, given[0]);
  for (std::int64_t const axis : graph.axes(given[1], graph.shape(x)))
    x = rolled(graph, x, axis, sign * (graph.shape(x)[axis] / 2));
  return Term::of_node(x);
}

/// What is given for all sides, for both sides of every axis, or for each axis.
Term const& for_side(TermBuilder const& graph, Term const& term, std::size_t rank, std::size_t axis,
                     int side) {
  auto const pick = [&](Term const& list, std::size_t count, std::size_t at) -> Term const& {
    std::span const items = items_of(list);
    if (items.size() != 1 && items.size() != count)
      graph.fail_expecting(fmt::format("a number, a pair, or a pair for each of {} axes", rank), list);
    return items[items.size() == 1 ? 0 : at];
  };
  bool const is_nested = std::ranges::any_of(items_of(term), &Term::is_tuple);
  return pick(is_nested ? pick(term, rank, axis) : term, 2, side);
}

/// What repeats on both sides of `x`, beginning with its first element.
int period_of(GraphBuilder& graph, int x, std::size_t axis, std::string_view mode) {
  std::int64_t const extent = graph.shape(x)[axis];
  if (mode == "wrap" || extent == 1) return x;
  std::int64_t const skipped = mode == "reflect" ? 1 : 0;
  return graph.concatenate({x, graph.slice(x, axis, extent - 1 - skipped, extent - 2 * skipped, -1)}, axis);
}

}  // namespace

int stack_nodes(TermBuilder& graph, std::vector<int> nodes, std::size_t axis) {
  Dims const first = graph.shape(nodes[0]);
  for (int& node : nodes) {
    if (graph.shape(node) != first)
      graph.site.fail("shapes {} and {} cannot be stacked", to_string(first), to_string(graph.shape(node)));
    node = insert_axes(graph, node, static_cast<std::int64_t>(axis));
  }
  return join(graph, std::move(nodes), axis);
}

Term builtin::concatenate(TermBuilder& graph, Arguments given) {
  std::vector<int> nodes = arrays_in(graph, given[0]);
  if (!given[1].is_none())
    return Term::of_node(join(graph, nodes, graph.axis(given[1], graph.shape(nodes[0]))));
  for (int& node : nodes) node = flattened(graph, node);
  return Term::of_node(join(graph, nodes, 0));
}

Term builtin::stack(TermBuilder& graph, Arguments given) {
  std::vector<int> const nodes = arrays_in(graph, given[0]);
  return Term::of_node(stack_nodes(graph, nodes, graph.axis(given[1], graph.shape(nodes[0]), 1)));
}

Term builtin::hstack(TermBuilder& graph, Arguments given) {
  std::vector<int> nodes = arrays_in(graph, given[0]);
  for (int& node : nodes) node = insert_axes(graph, node, 0, graph.rank(node) == 0 ? 1 : 0);
  return Term::of_node(join(graph, nodes, graph.rank(nodes[0]) == 1 ? 0 : 1));
}

Term builtin::vstack(TermBuilder& graph, Arguments given) {
  std::vector<int> nodes = arrays_in(graph, given[0]);
  for (int& node : nodes) node = insert_axes(graph, node, 0, std::max<std::int64_t>(2 - graph.rank(node), 0));
  return Term::of_node(join(graph, nodes, 0));
}

Term builtin::pad(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  std::string_view const mode = given[2].word;
  if (std::ranges::count(std::array{"constant", "edge", "wrap", "reflect", "symmetric"}, mode) == 0)
    graph.fail_expecting("'constant', 'edge', 'wrap', 'reflect' or 'symmetric'", given[2]);
  std::size_t const rank = graph.rank(x);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::int64_t const extent = graph.shape(x)[axis];
    std::vector<int> parts;
    for (int const side : {0, 1}) {
      if (side == 1) parts.push_back(x);
      Term const& width = for_side(graph, given[1], rank, axis, side);
      Dims shape = graph.shape(x);
      std::int64_t const count = shape[axis] = graph.integer(width);
      if (count < 0) graph.fail_expecting("a width of 0 or more", width);
      if (count == 0) continue;
      if (mode == "constant") {
        Term const& value = for_side(graph, given[3], rank, axis, side);
        int const filling = builtin::asarray(graph, std::array{value, builtin::dtype(graph, given)}).node;
        if (graph.rank(filling) != 0) graph.fail_expecting("a number", value);
        parts.push_back(graph.broadcast(filling, shape));
      } else if (extent == 0) {
        graph.site.fail("axis {} of shape {} is empty, so only a constant can pad it", axis,
                        to_string(graph.shape(x)));
      } else if (mode == "edge") {
        parts.push_back(graph.broadcast(graph.slice(x, axis, side * (extent - 1), 1), shape));
      } else {
        add_cycle(graph, parts, period_of(graph, x, axis, mode), axis, side == 0 ? -count : extent, count);
      }
    }
    x = graph.concatenate(parts, axis);
  }
  return Term::of_node(x);
}

Term builtin::roll(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  Dims const shape = graph.shape(x);
  std::span const shifts = items_of(given[1]);
  std::span const axes = items_of(given[2]);
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1)
    graph.site.fail("there are {} shifts for {} axes", shifts.size(), axes.size());
  if (given[2].is_none()) x = flattened(graph, x);
  for (std::size_t at = 0; at < (shifts.size() == 1 ? axes.size() : shifts.size()); ++at) {
    std::size_t const axis = given[2].is_none() ? 0 : graph.axis(axes[at % axes.size()], shape);
    Term const& shift = shifts[at % shifts.size()];
    std::ignore = graph.integer(shift);
    Integer const period = std::max<std::int64_t>(graph.shape(x)[axis], 1);
    x = rolled(graph, x, axis, static_cast<std::int64_t>(to_integer(shift.number) % period));
  }
  return Term::of_node(graph.reshape(x, shape));
}

Term builtin::fftshift(TermBuilder& graph, Arguments given) { return shifted_by_half(graph, given, 1); }

Term builtin::ifftshift(TermBuilder& graph, Arguments given) { return shifted_by_half(graph, given, -1); }

Term builtin::repeat(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  if (given[2].is_none()) x = flattened(graph, x);
  std::size_t const axis = given[2].is_none() ? 0 : graph.axis(given[2], graph.shape(x));
  std::span const counts = items_of(given[1]);
  if (counts.size() == 1) return Term::of_node(repeated(graph, x, axis, graph.integer(counts[0]), true));
  if (std::ssize(counts) != graph.shape(x)[axis])
    graph.site.fail("there are {} counts for axis {} of shape {}", counts.size(), axis,
                    to_string(graph.shape(x)));
  std::vector<int> parts{graph.slice(x, axis, 0, 0)};
  for (std::int64_t at = 0; at < std::ssize(counts); ++at)
    parts.push_back(repeated(graph, graph.slice(x, axis, at, 1), axis, graph.integer(counts[at]), true));
  return Term::of_node(graph.concatenate(parts, axis));
}

Term builtin::tile(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  Dims const counts = graph.integers(given[1]);
  x = insert_axes(graph, x, 0, std::max<std::int64_t>(std::ssize(counts) - graph.rank(x), 0));
  for (std::size_t axis = graph.rank(x) - counts.size(); std::int64_t const count : counts)
    x = repeated(graph, x, axis++, count, false);
  return Term::of_node(x);
}

}  // namespace transom::expr
