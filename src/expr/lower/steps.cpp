// Two passes over the graph: down, to find where each node's axes end up, and up, to number its values.
#include "expr/lower/steps.hpp"

#include "expr/lower/step_builder.hpp"

namespace transom::expr {
namespace {

struct Use {
  std::optional<IndexMap> index_map;  ///< Empty for a node that the result does not need.
  int value = 0;
};

/// The nodes that share an argument are all parts of one operation, so they agree on its index map.
void place_arguments(Graph const& graph, int at, std::vector<Use>& uses) {
  GraphNode const& node = graph.nodes[at];
  IndexMap index_map = *uses[at].index_map;
  if (node.kind == GraphNode::Kind::permutation) {
    index_map =
        index_map.before_permuting(node.axes, graph.nodes[node.instruction.arguments[0]].shape.size());
  } else if (node.kind != GraphNode::Kind::element) {
    index_map = {};  // What is inside is a step of its own.
  }
  for (int which = 0; which < node.arity(); ++which)
    uses[node.instruction.arguments[which]].index_map = index_map;
}

int value_of(Graph const& graph, int at, std::vector<Use> const& uses, StepBuilder& plan) {
  GraphNode const& node = graph.nodes[at];
  IndexMap const& index_map = *uses[at].index_map;
  Instruction instruction = node.instruction;
  for (int& argument : std::span(instruction.arguments).first(node.arity())) argument = uses[argument].value;

  if (node.kind == GraphNode::Kind::permutation) return instruction.arguments[0];
  if (node.kind == GraphNode::Kind::reduction) {
    Dims const& shape = graph.nodes[node.instruction.arguments[0]].shape;
    return plan.reduce(instruction.arguments[0], {node.reduction, instruction.type, shape, node.reduced},
                       index_map);
  }
  if (node.kind == GraphNode::Kind::matmul) {
    Dims const& left = graph.nodes[node.instruction.arguments[0]].shape;
    return plan.multiply(instruction.arguments[0], instruction.arguments[1],
                         {instruction.type, node.shape, left[left.size() - 1]}, index_map);
  }
  if (instruction.op == Op::input)
    return plan.operand(index_map.place(*node.operand->view()), instruction.type);
  return instruction.op == Op::scalar ? plan.scalar(instruction, node.origin) : plan.compute(instruction);
}

}  // namespace

int Steps::readers_of(int step) const {
  int count = 0;
  for (Step const& reader : steps) {
    for (int const input : reader.inputs) {
      auto const* const result = std::get_if<StepResult>(&inputs[input]);
      count += result != nullptr && result->step == step ? 1 : 0;
    }
  }
  return count;
}

Steps lower(Graph const& graph) {
  auto const is_wanted = [&](Graph::Output output) {
    return output.dtype.size() != 0 && std::ranges::count(graph.nodes[output.node].shape, 0) == 0;
  };
  auto const count = static_cast<int>(graph.nodes.size());
  std::vector<Use> uses(count);
  for (Graph::Output const output : graph.outputs) {
    if (is_wanted(output)) uses[output.node].index_map.emplace();
  }
  for (int at = count - 1; at >= 0; --at) {
    if (uses[at].index_map) place_arguments(graph, at, uses);
  }
  StepBuilder plan(uses.size());
  for (int at = 0; at < count; ++at) {
    if (uses[at].index_map) uses[at].value = value_of(graph, at, uses, plan);
  }
  std::vector<std::optional<int>> results;
  results.reserve(graph.outputs.size());
  for (Graph::Output const output : graph.outputs)
    results.push_back(is_wanted(output) ? std::optional(uses[output.node].value) : std::nullopt);
  return std::move(plan).finish(results);
}

}  // namespace transom::expr
