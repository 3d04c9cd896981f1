// Two passes over the tree: down, to find where each node's axes end up, and up, to number its values.
#include "expr/plan.hpp"

#include "expr/plan_builder.hpp"

namespace transom::expr {
namespace {

struct Use {
  std::optional<Placement> placement;  ///< Empty for a node that the result does not need.
  int value = 0;
};

/// The nodes that share an argument are all parts of one operation, so they agree on its placement.
void place_arguments(Tree const& tree, int at, std::vector<Use>& uses) {
  TreeNode const& node = tree.nodes[at];
  Placement placement = *uses[at].placement;
  if (node.kind == TreeNode::Kind::permutation) {
    placement = placement.before_permuting(node.axes, tree.nodes[node.instruction.arguments[0]].shape.size());
  } else if (node.kind != TreeNode::Kind::element) {
    placement = {};  // What is inside is a step of its own.
  }
  for (int which = 0; which < node.arity(); ++which)
    uses[node.instruction.arguments[which]].placement = placement;
}

int value_of(Tree const& tree, int at, std::vector<Use> const& uses, PlanBuilder& plan) {
  TreeNode const& node = tree.nodes[at];
  Placement const& placement = *uses[at].placement;
  Instruction instruction = node.instruction;
  for (int& argument : std::span(instruction.arguments).first(node.arity())) argument = uses[argument].value;

  if (node.kind == TreeNode::Kind::permutation) return instruction.arguments[0];
  if (node.kind == TreeNode::Kind::reduction) {
    Dims const& shape = tree.nodes[node.instruction.arguments[0]].shape;
    return plan.reduce(instruction.arguments[0], {instruction.op, instruction.type, shape, node.reduced},
                       placement);
  }
  if (node.kind == TreeNode::Kind::product) {
    Dims const& left = tree.nodes[node.instruction.arguments[0]].shape;
    return plan.multiply(instruction.arguments[0], instruction.arguments[1],
                         {instruction.type, node.shape, left[left.size() - 1]}, placement);
  }
  if (instruction.op == Op::input)
    return plan.operand(placement.place(*node.operand->view()), instruction.type);
  return instruction.op == Op::scalar ? plan.scalar(instruction, node.origin) : plan.compute(instruction);
}

}  // namespace

Plan lower(Tree const& tree) {
  std::vector<Use> uses(tree.root + 1);
  uses.at(tree.root).placement.emplace();
  for (int at = tree.root; at >= 0; --at) {
    if (uses[at].placement) place_arguments(tree, at, uses);
  }
  PlanBuilder plan(uses.size());
  for (int at = 0; at <= tree.root; ++at) {
    if (uses[at].placement) uses[at].value = value_of(tree, at, uses, plan);
  }
  return std::move(plan).finish(uses[tree.root].value);
}

}  // namespace transom::expr
