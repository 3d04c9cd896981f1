#include "expr/ir/graph.hpp"

#include <algorithm>

#include "core/addressable.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/promotion.hpp"

namespace transom::expr {
namespace {

using Kind = GraphNode::Kind;

std::string key_of(GraphNode const& node) {
  std::string key;
  append_key(key, node.kind, node.dtype.kind(), node.dtype.size(), node.instruction.op,
             node.instruction.index, node.instruction.constant, node.axis, node.reduction, node.reduced,
             node.shape.size(), node.arguments.size());
  for (std::int64_t const extent : node.shape) append_key(key, extent);
  for (int const argument : node.arguments) append_key(key, argument);
  for (AxisMap const& map : node.axes) append_key(key, map);
  return key;
}

std::vector<AxisMap> unchanged_axes(std::size_t rank) {
  std::vector<AxisMap> axes(rank);
  for (std::int64_t axis = 0; AxisMap & map : axes) map.axis = axis++;
  return axes;
}

Dims long_axes(Dims const& shape) {
  Dims axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Dims broadcast_shape(Dims const& a, Dims const& b) {
  Dims shape = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    std::int64_t const extent = a[a.size() - back];
    shape[shape.size() - back] = extent == 1 ? b[b.size() - back] : extent;
  }
  return shape;
}

bool shapes_agree(Dims const& a, Dims const& b) { return broadcast_shape(a, b) == broadcast_shape(b, a); }

Dims reduced_shape(Dims shape, AxisSet reduced) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) shape[axis] = 1;
  }
  return shape;
}

std::int64_t size_of(Dims const& shape) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  std::int64_t size = 1;
  for (std::int64_t const extent : shape) size *= extent;
  return size;
}

std::vector<bool> Graph::needed_by(std::span<int const> roots) const {
  std::vector<bool> needed(nodes.size());
  for (int const root : roots) needed[root] = true;
  for (std::size_t at = nodes.size(); at-- > 0;) {
    if (!needed[at]) continue;
    for (int const argument : nodes[at].arguments) needed[argument] = true;
  }
  return needed;
}

void GraphBuilder::check_size(Dims const& shape, DType dtype) const {
  if (!is_addressable(shape, dtype.size()))
    site.fail("shape {} of {} is too large to address", to_string(shape), to_string(dtype));
}

Type GraphBuilder::type(int node) const {
  std::optional<Type> const found = to_type((*this)[node].dtype);
  if (!found) site.fail("{} can be transposed, but not computed on", to_string((*this)[node].dtype));
  return *found;
}

int GraphBuilder::add(GraphNode node) {
  if (!node.is(Op::input)) check_size(node.shape, node.dtype);
  if (graph_.nodes.size() == max_graph_nodes)
    site.fail("the program comes to more than {} operations", max_graph_nodes);
  auto const [entry, is_new] = known_.try_emplace(key_of(node), static_cast<int>(graph_.nodes.size()));
  node.instruction.type = to_type(node.dtype).value_or(Type{});
  if (is_new) graph_.nodes.push_back(std::move(node));
  return entry->second;
}

int GraphBuilder::input(ConstView const& array, int name) {
  return add(
      {.dtype = array.dtype(), .shape = array.shape(), .instruction = {.index = name}, .array = &array});
}

int GraphBuilder::placeholder(DType dtype, Dims const& shape) {
  int const unique = -1 - static_cast<int>(graph_.nodes.size());
  return add({.dtype = dtype, .shape = shape, .instruction = {.index = unique}});
}

int GraphBuilder::constant(Type type, Value value, Dims const& shape) {
  return add(
      {.dtype = to_dtype(type), .shape = shape, .instruction = {.op = Op::constant, .constant = value}});
}

int GraphBuilder::scalar(Type type, Value value, ScalarProgram::ValueRule rule, int source, int variant) {
  std::string key;
  append_key(key, type, source, variant);
  if (auto const found = known_.find(key); found != known_.end()) return found->second;
  int const index = graph_.scalars.add_value(std::move(rule));
  return known_[key] = add(
             {.dtype = to_dtype(type), .instruction = {.op = Op::scalar, .index = index, .constant = value}});
}

int GraphBuilder::number(std::string const& key, ScalarProgram::NumberRule rule) {
  auto const [entry, is_new] = numbers_.try_emplace(key);
  if (is_new) entry->second = graph_.scalars.add_number(std::move(rule));
  return entry->second;
}

int GraphBuilder::cast(int node, Type type) {
  return type == this->type(node) ? node : compute(Op::cast, type, {node});
}

int GraphBuilder::bit_cast(int node, Type type) {
  if (type == this->type(node)) return node;
  return type == Type::boolean ? cast(bit_cast(node, Type::uint8), type) : compute(Op::view, type, {node});
}

int GraphBuilder::apply(Op op, std::initializer_list<int> arguments) {
  int const last = *std::rbegin(arguments);
  Type const working = type(last);
  if (!is_minifloat(working) || op == Op::where) return compute(op, result_type(op, working), arguments);
  int const first = cast(*arguments.begin(), Type::float32);
  int const wide = arguments.size() == 1 ? apply(op, {first}) : apply(op, {first, cast(last, Type::float32)});
  return type(wide) == Type::float32 ? cast(wide, working) : wide;
}

int GraphBuilder::compute(Op op, Type result, std::initializer_list<int> arguments) {
  GraphNode node{
      .dtype = to_dtype(result), .arguments = arguments, .instruction = {.op = op, .type = result}};
  for (int const argument : arguments) node.shape = broadcast_shape(node.shape, shape(argument));
  auto const is_known = [&](int at) { return (*this)[at].is(Op::constant) || (*this)[at].is(Op::scalar); };
  if (!std::ranges::all_of(arguments, is_known)) return add(std::move(node));
  std::string const key = key_of(node);
  if (auto const found = known_.find(key); found != known_.end()) return found->second;
  return known_[key] = compute_on_host(node);
}

int GraphBuilder::compute_on_host(GraphNode const& node) {
  std::array<Instruction, 3> leaves{};
  std::ranges::transform(node.arguments, leaves.begin(), [&](int at) { return (*this)[at].instruction; });
  Operation const operation =
      find_operation(node.instruction.op, type(node.arguments.back()), node.instruction.type);
  Instruction leaf{.op = Op::constant,
                   .constant = operation(leaves[0].constant, leaves[1].constant, leaves[2].constant)};
  if (std::ranges::count(leaves, Op::scalar, &Instruction::op) != 0) {
    leaf.op = Op::scalar;
    leaf.index =
        graph_.scalars.add_value([=](ScalarProgram::Numbers /*numbers*/, ScalarProgram::Values earlier) {
          auto const of = [&](Instruction const& one) {
            return one.op == Op::scalar ? earlier[one.index] : one.constant;
          };
          return operation(of(leaves[0]), of(leaves[1]), of(leaves[2]));
        });
  }
  return add({.dtype = node.dtype, .shape = node.shape, .instruction = leaf});
}

int GraphBuilder::view(int node, Dims const& shape, std::vector<AxisMap> axes) {
  if (shape == this->shape(node) && axes == unchanged_axes(shape.size())) return node;
  return add({.kind = Kind::view,
              .dtype = (*this)[node].dtype,
              .shape = shape,
              .arguments = {node},
              .axes = std::move(axes)});
}

int GraphBuilder::permute(int node, Dims const& axes) {
  Dims const given = shape(node);
  Dims permuted;
  std::vector<AxisMap> maps(given.size());
  for (std::int64_t const axis : axes) {
    if (axis != no_axis) maps[axis].axis = std::ssize(permuted);
    permuted.push_back(axis == no_axis ? 1 : given[axis]);
  }
  return view(node, permuted, std::move(maps));
}

int GraphBuilder::slice(int node, std::size_t axis, std::int64_t start, std::int64_t count,
                        std::int64_t step) {
  Dims sliced = shape(node);
  std::vector<AxisMap> maps = unchanged_axes(sliced.size());
  sliced[axis] = count;
  maps[axis].start = count == 0 ? 0 : start;
  maps[axis].step = count <= 1 ? 1 : step;
  return view(node, sliced, std::move(maps));
}

int GraphBuilder::broadcast(int node, Dims const& shape) {
  Dims const given = this->shape(node);
  std::vector<AxisMap> maps(given.size());
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    std::size_t const own = axis + shape.size() - given.size();
    if (given[axis] == shape[own]) maps[axis].axis = static_cast<std::int64_t>(own);
  }
  return view(node, shape, std::move(maps));
}

int GraphBuilder::reshape(int node, Dims const& shape) {
  Dims const given = this->shape(node);
  if (shape == given) return node;
  Dims const from = long_axes(given);
  Dims const to = long_axes(shape);
  if (!std::ranges::equal(from, to, [&](std::int64_t a, std::int64_t b) { return given[a] == shape[b]; })) {
    int const whole = (*this)[node].kind == Kind::reshape ? (*this)[node].arguments[0] : node;
    if (whole != node) return reshape(whole, shape);
    return add({.kind = Kind::reshape, .dtype = (*this)[node].dtype, .shape = shape, .arguments = {node}});
  }
  std::vector<AxisMap> maps(given.size());
  for (std::size_t at = 0; at < from.size(); ++at) maps[from[at]].axis = to[at];
  return view(node, shape, std::move(maps));
}

int GraphBuilder::concatenate(std::vector<int> nodes, std::size_t axis) {
  int const first = nodes[0];
  std::erase_if(nodes, [&](int node) { return (*this)[node].shape[axis] == 0; });
  if (nodes.size() <= 1) return nodes.empty() ? first : nodes[0];
  GraphNode joined{
      .kind = Kind::concatenate, .dtype = (*this)[first].dtype, .shape = shape(first), .axis = axis};
  joined.shape[axis] = 0;
  for (int const node : nodes) {
    joined.shape[axis] += (*this)[node].shape[axis];
    check_size(joined.shape, joined.dtype);
  }
  joined.arguments = std::move(nodes);
  return add(std::move(joined));
}

int GraphBuilder::moved_like(int node, int argument) {
  GraphNode moved = (*this)[node];
  moved.arguments = {argument};
  moved.dtype = (*this)[argument].dtype;
  return add(std::move(moved));
}

int GraphBuilder::stored(int node) {
  return add({.kind = Kind::stored, .dtype = (*this)[node].dtype, .shape = shape(node), .arguments = {node}});
}

int GraphBuilder::reinterpret(int node, DType dtype, Dims const& shape) {
  return add({.kind = Kind::reinterpret, .dtype = dtype, .shape = shape, .arguments = {node}});
}

int GraphBuilder::indices(std::int64_t count) {
  return add({.kind = Kind::indices, .dtype = uint32, .shape = {count}});
}

int GraphBuilder::reduce(Reduce reduction, int node, AxisSet reduced, Type result) {
  return add({.kind = Kind::reduction,
              .dtype = to_dtype(result),
              .shape = reduced_shape(shape(node), reduced),
              .arguments = {node},
              .reduction = reduction,
              .reduced = reduced});
}

int GraphBuilder::multiply(int a, int b, Type type, Dims const& shape) {
  return add(
      {.kind = Kind::matmul, .dtype = to_dtype(type), .shape = shape, .arguments = {stored(a), stored(b)}});
}

}  // namespace transom::expr
