#include "expr/lower/piece_step.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace transom::expr {
namespace {

using NodeKind = GraphNode::Kind;

/// The program of one piece of a node: down the graph to find the indices at which each node is wanted, and
/// up again to number the values.
class PieceLowering {
 public:
  PieceLowering(Graph const& graph, std::vector<std::optional<Strided>> const& memory,
                std::vector<AxisSet> const& joins, Piece const& piece, std::set<int> const& totals,
                bool is_hopeful)
      : graph_(graph),
        memory_(memory),
        joins_(joins),
        piece_(piece),
        totals_(totals),
        is_hopeful_(is_hopeful) {}

  std::variant<Step, Obstacle> run(int root) && {
    uses_[root][piece_.index];
    // NOLINTNEXTLINE(modernize-loop-convert): the map grows at the far end.
    for (auto at = uses_.rbegin(); at != uses_.rend(); ++at) {
      if (std::optional<Obstacle> const obstacle = go_down(at->first, at->second)) return *obstacle;
    }
    for (auto& [node, uses] : uses_) {
      for (auto& [index, use] : uses) {
        if (std::optional<Obstacle> const obstacle = number(node, index, use)) return *obstacle;
      }
    }
    return std::move(step_);
  }

 private:
  struct Use {
    std::vector<std::pair<int, Use const*>> arguments;
    int value = 0;
    std::vector<int>
        inputs;  ///< This and the next are the instructions of that sort that it depends on, in order.
    std::vector<int> scalars;
  };
  using Uses = std::map<IndexMap, Use, std::greater<>>;

  std::optional<Obstacle> go_down(int at, Uses& uses) {
    GraphNode const& node = graph_.nodes[at];
    if (memory_[at] || node.arguments.empty()) return std::nullopt;
    bool const is_moved = node.kind != NodeKind::element;
    if (std::ssize(uses) > (is_moved && node.kind == NodeKind::view ? most_cuts : max_step_inputs))
      return Obstacle{at};
    for (auto& [index, use] : uses) {
      auto const want = [&, &use = use](int argument, IndexMap const& its) {
        use.arguments.emplace_back(argument, &uses_[argument][its]);
      };
      if (!is_moved) {
        for (int const argument : node.arguments)
          want(argument, broadcast_index(index, graph_.nodes[argument].shape, piece_.extents.size()));
        continue;
      }
      auto const moved = moved_index(graph_, node, index, piece_.extents, joins_[node.arguments[0]]);
      if (auto const* const needed = std::get_if<Refinement>(&moved)) return Obstacle{at, *needed};
      want(node.arguments[std::get<ArgumentMap>(moved).which], std::get<ArgumentMap>(moved).index);
    }
    return std::nullopt;
  }

  std::optional<Obstacle> number(int at, IndexMap const& index, Use& use) {
    GraphNode const& node = graph_.nodes[at];
    if (memory_[at]) {
      use.value = step_.load(strided_at(*memory_[at], index, piece_.extents));
      bool const is_total = totals_.contains(memory_[at]->temporary);
      if (!is_total || !is_hopeful_ || std::ssize(step_.inputs) > max_step_inputs + max_step_reductions)
        use.inputs = {use.value};
      has_total_ |= is_total;
      return std::nullopt;
    }
    if (node.kind != NodeKind::element) {
      use = *use.arguments[0].second;
      return std::nullopt;
    }
    Instruction instruction = node.instruction;
    for (int which = 0; auto const& [argument, its] : use.arguments) {
      instruction.arguments[which++] = its->value;
      unite(use.inputs, its->inputs);
      unite(use.scalars, its->scalars);
    }
    if (std::ssize(use.inputs) > max_step_inputs || std::ssize(use.scalars) > max_step_scalars) {
      // Storing the argument that has the most of them makes the most room.
      auto const leaves = std::ssize(use.inputs) > max_step_inputs ? &Use::inputs : &Use::scalars;
      auto const count = [&](auto const& one) { return (one.second->*leaves).size(); };
      return Obstacle{.node = std::ranges::max(use.arguments, {}, count).first, .is_for_totals = has_total_};
    }
    if (instruction.op == Op::scalar) instruction.constant = {};
    use.value = step_.compute(instruction);
    if (instruction.op == Op::scalar) use.scalars = {use.value};
    return std::nullopt;
  }

  static void unite(std::vector<int>& into, std::vector<int> const& more) {
    std::vector<int> both;
    std::ranges::set_union(into, more, std::back_inserter(both));
    into = std::move(both);
  }

  Graph const& graph_;
  std::vector<std::optional<Strided>> const& memory_;
  std::vector<AxisSet> const& joins_;
  Piece const& piece_;
  std::set<int> const& totals_;
  bool is_hopeful_;
  bool has_total_ = false;
  std::map<int, Uses> uses_;
  Step step_;
};

}  // namespace

Strided strided_at(Strided const& array, IndexMap const& index, Extents const& extents) {
  Affine address = Affine::constant(array.offset, extents.size());
  for (std::size_t axis = 0; axis < index.size(); ++axis) address.add(index[axis], array.strides[axis]);
  return {array.temporary, address.offset, array.dtype, extents, address.steps};
}

std::variant<Step, Obstacle> lower_piece(Graph const& graph, int root, Piece const& piece,
                                         std::vector<std::optional<Strided>> const& memory,
                                         std::vector<AxisSet> const& joins, std::set<int> const& totals,
                                         bool is_hopeful) {
  return PieceLowering(graph, memory, joins, piece, totals, is_hopeful).run(root);
}

}  // namespace transom::expr
