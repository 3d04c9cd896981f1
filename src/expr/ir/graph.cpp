#include "expr/ir/graph.hpp"

#include <algorithm>

#include "core/addressable.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/promotion.hpp"

namespace transom::expr {

Dims broadcast_shape(Dims const& a, Dims const& b) {
  Dims shape = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    std::int64_t const extent = a[a.size() - back];
    shape[shape.size() - back] = extent == 1 ? b[b.size() - back] : extent;
  }
  return shape;
}

bool shapes_agree(Dims const& a, Dims const& b) { return broadcast_shape(a, b) == broadcast_shape(b, a); }

void GraphBuilder::check_size(Dims const& shape, Type type) const {
  if (!is_addressable(shape, math::size_of(type))) {
    site_.fail("shape {} of {} is too large to address", to_string(shape), to_string(type));
  }
}

void GraphBuilder::begin(Site const& site, std::string_view text) {
  site_ = site;
  next_origin_ = {text, 0};
}

int GraphBuilder::add(Instruction const& instruction, Dims const& shape) {
  nodes_.emplace_back(instruction, shape);
  return static_cast<int>(nodes_.size()) - 1;
}

int GraphBuilder::input(Operand const& operand, Type type) {
  int const node = add({.op = Op::input, .type = type}, operand.view()->shape());
  nodes_[node].operand = &operand;
  return node;
}

int GraphBuilder::constant(Type type, Value value, Dims const& shape) {
  return add({.op = Op::constant, .type = type, .constant = value}, shape);
}

int GraphBuilder::scalar(Type type, Value value, ScalarProgram::ValueRule rule, ScalarOrigin origin) {
  if (origin.text.empty()) origin = {next_origin_.text, ++next_origin_.ordinal};
  int const node = add(
      {.op = Op::scalar, .type = type, .index = scalars_.add_value(std::move(rule)), .constant = value}, {});
  nodes_[node].origin = origin;
  return node;
}

int GraphBuilder::cast(int node, Type type) {
  return type == this->type(node) ? node : compute(Op::cast, type, {node});
}

int GraphBuilder::apply(Op op, std::initializer_list<int> arguments) {
  return compute(op, result_type(op, type(*std::rbegin(arguments))), arguments);
}

int GraphBuilder::compute(Op op, Type result, std::initializer_list<int> arguments) {
  Instruction instruction{.op = op, .type = result};
  std::ranges::copy(arguments, instruction.arguments.begin());
  Dims shape;
  for (int const argument : arguments) shape = broadcast_shape(shape, this->shape(argument));
  check_size(shape, result);  // Broadcasting can make a shape far larger than any operand's.

  auto const is = [&](Op leaf) {
    return [=, this](int node) { return nodes_[node].instruction.op == leaf; };
  };
  auto const constants = std::ranges::count_if(arguments, is(Op::constant));
  auto const scalars = std::ranges::count_if(arguments, is(Op::scalar));
  if (constants + scalars < std::ssize(arguments)) return add(instruction, shape);

  // Once here, and not once for every element.
  std::array<Instruction, 3> leaves{};
  std::ranges::transform(arguments, leaves.begin(), [&](int node) { return nodes_[node].instruction; });
  Type const from = type(*std::rbegin(arguments));
  Operation const operation = op == Op::cast ? find_conversion(from, result) : find_operation(op, from);
  auto const rule = [=](ScalarProgram::Numbers /*numbers*/, ScalarProgram::Values earlier) {
    auto const of = [&](Instruction const& leaf) {
      return leaf.op == Op::scalar ? earlier[leaf.index] : leaf.constant;
    };
    return operation(of(leaves[0]), of(leaves[1]), of(leaves[2]));
  };
  Value const value = operation(leaves[0].constant, leaves[1].constant, leaves[2].constant);
  int const node = scalars == 0 ? constant(result, value) : scalar(result, value, rule);
  nodes_[node].shape = shape;
  return node;
}

int GraphBuilder::permute(int node, Dims const& axes) {
  Dims permuted;
  for (std::int64_t const axis : axes) permuted.push_back(axis == new_axis ? 1 : shape(node)[axis]);
  int const result = add({.type = type(node), .arguments = {node}}, permuted);
  nodes_[result].kind = GraphNode::Kind::permutation;
  nodes_[result].axes = axes;
  return result;
}

int GraphBuilder::reduce(Reduce reduction, int node, AxisSet reduced, Type result) {
  int const reduced_node =
      add({.op = combine_of(reduction), .type = result, .arguments = {node}}, shape(node));
  GraphNode& made = nodes_[reduced_node];
  made.kind = GraphNode::Kind::reduction;
  made.reduction = reduction;
  made.reduced = reduced;
  made.shape = reduced_shape(made.shape, reduced);
  return reduced_node;
}

int GraphBuilder::multiply(int a, int b, Dims const& shape) {
  int const node = add({.op = Op::multiply, .type = type(a), .arguments = {a, b}}, shape);
  nodes_[node].kind = GraphNode::Kind::matmul;
  return node;
}

Dims reduced_shape(Dims shape, AxisSet reduced) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) shape[axis] = 1;
  }
  return shape;
}

}  // namespace transom::expr
