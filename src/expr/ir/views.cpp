// Indexing, and the functions that NumPy gives views for.
#include <algorithm>
#include <utility>

#include "core/permutation.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "os/counted.hpp"

namespace transom::expr {
namespace {

struct Range {
  std::int64_t start;
  std::int64_t count;
  std::int64_t step;
};

/// As Python's `slice.indices`.
Range range_in(TermBuilder& graph, Term const& slice, std::int64_t extent) {
  std::int64_t const step = slice.items[2].is_none() ? 1 : graph.integer(slice.items[2]);
  if (step == 0) graph.site_of(slice).fail("the step of a slice cannot be 0");
  std::int64_t const least = step < 0 ? -1 : 0;
  auto const bound = [&](Term const& term, bool is_upper) {
    if (term.is_none()) return is_upper ? least + extent : least;
    std::int64_t const given = graph.integer(term);
    return std::clamp(given < 0 ? given + extent : given, least, least + extent);
  };
  std::int64_t const start = bound(slice.items[0], step < 0);
  std::int64_t const length = (bound(slice.items[1], step > 0) - start) * (step < 0 ? -1 : 1);
  std::int64_t const count = length <= 0 ? 0 : (length - 1) / std::abs(step) + 1;
  return {count == 0 ? 0 : start, count, count <= 1 ? 1 : step};
}

Term item_of_tuple(TermBuilder& graph, Term const& tuple, Term const& index) {
  auto const size = std::ssize(tuple.items);
  if (index.kind == Term::Kind::slice) {
    auto const [start, count, step] = range_in(graph, index, size);
    std::vector<Term> items(count);
    for (std::int64_t at = 0; at < count; ++at) items[at] = tuple.items[start + at * step];
    Term part = graph.tuple(std::move(items));
    part.brackets = tuple.brackets;
    return part;
  }
  std::int64_t const at = graph.integer(index);
  if (at < -size || at >= size) graph.site.fail("index {} is out of range for a tuple of {}", at, size);
  return tuple.items[at < 0 ? at + size : at];
}

void add_axis(GraphBuilder const& graph, Dims& shape, std::int64_t extent) {
  if (shape.size() == max_rank) graph.site.fail("an array can have at most {} axes", max_rank);
  shape.push_back(extent);
}

Term of_integer(std::int64_t value) { return Term::of_number(Integer{value}); }

Dims checked_shape(TermBuilder& graph, Term const& term, std::int64_t least) {
  Dims shape = graph.integers(term, "an extent, which is an integer");
  if (std::ranges::any_of(shape, [&](std::int64_t extent) { return extent < least; }))
    graph.site_of(term).fail("shape {} has a negative extent", to_string(shape));
  graph.check_size(shape, uint8);
  return shape;
}

}  // namespace

Term subscript(TermBuilder& graph, Term const& object, Term const& index) {
  using enum Term::Kind;
  if (object.is_tuple()) return item_of_tuple(graph, object, index);
  int const x = as_array(graph, object);
  Dims const given = graph.shape(x);
  // NumPy takes a list for an array of indices.
  std::span const items = index.brackets == Brackets::square ? std::span(&index, 1) : items_of(index);
  auto const ellipses = std::ranges::count(items, ellipsis, &Term::kind);
  auto const indexed = std::ssize(items) - ellipses - std::ranges::count(items, none, &Term::kind);
  if (ellipses > 1) graph.site.fail("an index can have only one '...'");
  if (indexed > std::ssize(given))
    graph.site.fail("this indexes {} axes, but shape {} has {}", indexed, to_string(given), given.size());

  Dims shape;
  std::vector<AxisMap> maps;
  auto const take = [&](Range const& range) {
    maps.push_back({std::ssize(shape), range.start, range.step});
    add_axis(graph, shape, range.count);
  };
  auto const take_the_rest = [&] {
    for (auto left = std::ssize(given) - indexed; left > 0; --left) take({0, given[maps.size()], 1});
  };
  for (Term const& item : items) {
    if (item.kind == none) {
      add_axis(graph, shape, 1);
    } else if (item.kind == ellipsis) {
      take_the_rest();
    } else if (item.kind == slice) {
      take(range_in(graph, item, given[maps.size()]));
    } else {
      std::int64_t const at = graph.integer(item, "an integer, a slice, None or '...'");
      std::int64_t const extent = given[maps.size()];
      if (at < -extent || at >= extent) {
        graph.site_of(item).fail("index {} is out of range for axis {} of shape {}", at, maps.size(),
                                 to_string(given));
      }
      maps.push_back({no_axis, at < 0 ? at + extent : at});
    }
  }
  if (ellipses == 0) take_the_rest();
  return Term::of_node(graph.view(x, shape, std::move(maps)));
}

int insert_axes(GraphBuilder& graph, int x, std::int64_t axis, std::int64_t count) {
  Dims axes;
  for (std::int64_t at = 0; at < graph.rank(x) + count; ++at)
    add_axis(graph, axes, at < axis ? at : at < axis + count ? no_axis : at - count);
  return graph.permute(x, axes);
}

int drop_axes(GraphBuilder& graph, int x, AxisSet dropped) {
  Dims kept;
  for (std::int64_t axis = 0; axis < graph.rank(x); ++axis) {
    if (!dropped[axis]) kept.push_back(axis);
  }
  return graph.permute(x, kept);
}

Term builtin::transpose(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const shape = graph.shape(x);
  if (given[1].is_none()) {
    Dims reversed = identity_axes(shape.size());
    std::ranges::reverse(reversed);
    return Term::of_node(graph.permute(x, reversed));
  }
  Dims const listed = graph.integers(given[1], "an axis, which is an integer");
  // PyTorch's `x.transpose(i, j)` swaps two axes, and NumPy's lists them all.
  bool const may_be_swap = given[1].brackets == Brackets::none && listed.size() == 2;
  if (listed.size() != shape.size()) {
    graph.site.fail("axes {} name {} axes, but shape {} has {}{}", to_string(listed), listed.size(),
                    to_string(shape), shape.size(),
                    may_be_swap ? "; list them all, or write .mT to swap the last two" : "");
  }
  Dims const axes = graph.axes(given[1], shape);
  if (may_be_swap && axes[0] == 0) {
    graph.site.fail("transpose{} swaps a matrix's axes in PyTorch but not in NumPy; write .mT to swap them",
                    to_string(listed));
  }
  return Term::of_node(graph.permute(x, axes));
}

Term builtin::matrix_transpose(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  if (graph.rank(x) < 2) {
    graph.site.fail("'{}' swaps the last two axes, but the shape is {}", graph.site.spelling(),
                    to_string(graph.shape(x)));
  }
  return swapaxes(graph, std::array{given[0], of_integer(-2), of_integer(-1)});
}

Term builtin::swapaxes(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims axes = identity_axes(graph.rank(x));
  std::swap(axes[graph.axis(given[1], graph.shape(x))], axes[graph.axis(given[2], graph.shape(x))]);
  return Term::of_node(graph.permute(x, axes));
}

Term builtin::moveaxis(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const from = graph.axes(given[1], graph.shape(x));
  Dims const to = graph.axes(given[2], graph.shape(x));
  if (from.size() != to.size())
    graph.site.fail("the source has {} axes, but the destination has {}", from.size(), to.size());
  Dims axes;
  for (std::int64_t axis = 0, unmoved = 0; axis < graph.rank(x); ++axis) {
    while (std::ranges::count(from, unmoved) != 0) ++unmoved;
    auto const* const moved = std::ranges::find(to, axis);
    axes.push_back(moved != to.end() ? from[moved - to.begin()] : unmoved++);
  }
  return Term::of_node(graph.permute(x, axes));
}

Term builtin::reshape(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const wanted = checked_shape(graph, given[1], -1);
  std::int64_t const size = size_of(graph.shape(x));
  if (std::ranges::count(wanted, -1) > 1) graph.site.fail("shape {} has more than one -1", to_string(wanted));
  Dims shape = wanted;
  if (auto* const unknown = std::ranges::find(shape, -1); unknown != shape.end() && size_of(shape) != 0)
    *unknown = size / -size_of(shape);
  if (size_of(shape) != size || std::ranges::count(shape, -1) != 0) {
    graph.site.fail("shape {} has {}, and cannot be reshaped to {}", to_string(graph.shape(x)),
                    counted(size, "element"), to_string(wanted));
  }
  return Term::of_node(graph.reshape(x, shape));
}

Term builtin::expand_dims(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  if (given[1].is_none()) graph.fail_expecting("an axis, which is an integer", given[1]);
  Dims added = graph.axes(given[1], graph.shape(x), items_of(given[1]).size());
  std::ranges::sort(added);
  for (std::int64_t const axis : added) x = insert_axes(graph, x, axis);
  return Term::of_node(x);
}

Term builtin::squeeze(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const shape = graph.shape(x);
  AxisSet dropped;
  for (std::int64_t const axis : graph.axes(given[1], shape)) {
    dropped[axis] = shape[axis] == 1;
    if (!dropped[axis] && !given[1].is_none())
      graph.site.fail("axis {} of shape {} cannot be squeezed, as its extent is not 1", axis,
                      to_string(shape));
  }
  return Term::of_node(drop_axes(graph, x, dropped));
}

Term builtin::broadcast_to(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const shape = checked_shape(graph, given[1], 0);
  if (broadcast_shape(graph.shape(x), shape) != shape)
    graph.site.fail("shape {} does not broadcast to {}", to_string(graph.shape(x)), to_string(shape));
  return Term::of_node(graph.broadcast(x, shape));
}

Term builtin::flip(TermBuilder& graph, Arguments given) {
  int x = as_array(graph, given[0]);
  Dims const shape = graph.shape(x);
  for (std::int64_t const axis : graph.axes(given[1], shape))
    x = graph.slice(x, axis, shape[axis] - 1, shape[axis], -1);
  return Term::of_node(x);
}

Term builtin::diagonal(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Dims const whole = graph.shape(x);
  std::int64_t const offset = graph.integer(given[1]);
  Dims const pair = graph.axes({.kind = Term::Kind::tuple, .items = given.subspan(2)}, whole);
  Dims shape;
  std::vector<AxisMap> maps(whole.size());
  for (std::int64_t axis = 0; axis < std::ssize(whole); ++axis) {
    if (std::ranges::count(pair, axis) != 0) continue;
    maps[axis].axis = std::ssize(shape);
    shape.push_back(whole[axis]);
  }
  AxisMap const rows = maps[pair[0]] = {std::ssize(shape), std::max<std::int64_t>(-offset, 0)};
  AxisMap const columns = maps[pair[1]] = {std::ssize(shape), std::max<std::int64_t>(offset, 0)};
  shape.push_back(
      std::max<std::int64_t>(0, std::min(whole[pair[0]] - rows.start, whole[pair[1]] - columns.start)));
  return Term::of_node(graph.view(x, shape, std::move(maps)));
}

Term builtin::split(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  std::size_t const axis = graph.axis(given[2], graph.shape(x));
  std::int64_t const extent = graph.shape(x)[axis];
  std::vector<Term> bounds{{}};
  if (given[1].is_tuple()) {
    bounds.insert(bounds.end(), given[1].items.begin(), given[1].items.end());
  } else {
    std::int64_t const parts = graph.integer(given[1]);
    if (parts < 1 || extent % parts != 0)
      graph.site.fail("axis {} of shape {} cannot be split into {} equal parts", axis,
                      to_string(graph.shape(x)), parts);
    if (std::cmp_greater(parts, max_items)) graph.site.fail("a tuple can have at most {} items", max_items);
    for (std::int64_t part = 1; part < parts; ++part) bounds.push_back(of_integer(extent / parts * part));
  }
  bounds.emplace_back();
  std::vector<Term> parts;
  for (std::size_t at = 1; at < bounds.size(); ++at) {
    std::array const slice{bounds[at - 1], bounds[at], Term{}};
    Range const range = range_in(graph, {.items = slice}, extent);
    parts.push_back(Term::of_node(graph.slice(x, axis, range.start, range.count)));
  }
  return graph.tuple(std::move(parts));
}

Term builtin::unstack(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  std::size_t const axis = graph.axis(given[1], graph.shape(x));
  std::vector<Term> parts;
  for (std::int64_t at = 0; at < graph.shape(x)[axis] && parts.size() <= max_items; ++at)
    parts.push_back(Term::of_node(drop_axes(graph, graph.slice(x, axis, at, 1), AxisSet().set(axis))));
  return graph.tuple(std::move(parts));
}

Term builtin::view(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  Type const type = graph.type_named(given[1]);
  DType const from = graph[x].dtype;
  auto const size = static_cast<std::int64_t>(from.size());
  Dims shape = graph.shape(x);
  // A bool in memory can be any byte, which a program's own bools are not.
  if (size == math::size_of(type) && from != boolean && to_type(from))
    return Term::of_node(graph.bit_cast(x, type));
  if (size != math::size_of(type)) {
    if (shape.empty() || size == 0 || shape[shape.size() - 1] * size % math::size_of(type) != 0) {
      graph.site.fail(
          "{} of shape {} cannot be viewed as {}, since its last axis is not a whole number of those",
          to_string(from), to_string(shape), to_string(type));
    }
    shape[shape.size() - 1] = shape[shape.size() - 1] * size / math::size_of(type);
  }
  return Term::of_node(graph.reinterpret(x, to_dtype(type), shape));
}

Term builtin::shape(TermBuilder& graph, Arguments given) {
  std::vector<Term> extents;
  for (std::int64_t const extent : graph.shape(as_array(graph, given[0])))
    extents.push_back(of_integer(extent));
  return graph.tuple(std::move(extents));
}

Term builtin::ndim(TermBuilder& graph, Arguments given) {
  return of_integer(graph.rank(as_array(graph, given[0])));
}

Term builtin::size(TermBuilder& graph, Arguments given) {
  return of_integer(size_of(graph.shape(as_array(graph, given[0]))));
}

Term builtin::dtype(TermBuilder& graph, Arguments given) {
  int const x = as_array(graph, given[0]);
  return {.kind = Term::Kind::dtype, .dtype = graph[x].dtype};
}

}  // namespace transom::expr
