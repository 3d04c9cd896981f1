#include "expr/derive/gradient.hpp"

#include <algorithm>

#include "expr/derive/adjoints.hpp"
#include "expr/derive/derivatives.hpp"
#include "expr/derive/shifts.hpp"
#include "expr/derive/transforms.hpp"
#include "expr/ir/interpreter.hpp"

namespace transom::expr {
namespace {

bool has_derivative(GraphNode const& node) {
  std::optional<Type> const type = to_type(node.dtype);
  return type && is_inexact(*type);
}

/// Passes cotangents from each node to its arguments. One keeps its dtype until there is arithmetic on it.
class Backward {
 public:
  Backward(TermBuilder& graph, std::span<int const> inputs, std::span<int const> outputs)
      : graph_(graph), outputs_(outputs), varies_(graph.graph().nodes.size()), totals_(varies_.size(), none) {
    for (int const input : inputs) {
      if (!has_derivative(graph[input]))
        graph.site.fail("an operand of {} has no derivative", to_string(graph[input].dtype));
      varies_[input] = true;
    }
    for (int at = 0; at < std::ssize(varies_); ++at) {
      if (std::ranges::any_of(graph[at].arguments, [&](int argument) { return varies_[argument]; }))
        varies_[at] = has_derivative(graph[at]);
    }
  }

  /// `cotangent` may have axes along which the node is broadcast.
  void add(int at, int cotangent) {
    if (!varies_[at]) return;
    Type const type = precise(graph_.type(at));
    if (is_complex(graph_.type(cotangent)) && !is_complex(type))
      cotangent = graph_.apply(Op::real, {cotangent});
    if (is_complex(type) || math::size_of(graph_.type(cotangent)) > math::size_of(type))
      cotangent = graph_.cast(cotangent, type);
    cotangent = summed_to(graph_, cotangent, graph_.shape(at));
    totals_[at] = totals_[at] == none
                      ? cotangent
                      : graph_.apply(Op::add, {graph_.cast(totals_[at], type), graph_.cast(cotangent, type)});
  }

  void run() {
    for (int at = static_cast<int>(totals_.size()); at-- > 0;) {
      if (totals_[at] != none) pass_on(at, GraphNode(graph_[at]), totals_[at]);
    }
  }

  int total(int at) {
    return totals_[at] == none ? zeros(graph_, graph_.type(at), graph_.shape(at))
                               : graph_.cast(totals_[at], graph_.type(at));
  }

 private:
  static constexpr int none = -1;

  /// `node` is a copy, since the graph grows.
  void pass_on(int at, GraphNode const& node, int cotangent) {
    if (graph_.graph().spreads.contains(at)) {
      auto const [terms, reduced] = graph_.graph().spreads.at(at);
      return add(terms, reduction_rule(spread_derivative, at, terms, reduced, cotangent));
    }
    for (std::size_t which = 0; which < node.arguments.size(); ++which) {
      if (!varies_[node.arguments[which]]) continue;
      if (std::optional<int> const part = share_of(at, node, which, cotangent))
        add(node.arguments[which], *part);
    }
  }

  std::optional<int> share_of(int at, GraphNode const& node, std::size_t which, int cotangent) {
    using enum GraphNode::Kind;
    switch (node.kind) {
      case element:
        return element_rule(at, node, which, cotangent);
      case view:
        return view_adjoint(graph_, node, cotangent);
      case reshape:
        return graph_.reshape(cotangent, graph_.shape(node.arguments[0]));
      case concatenate:
        return concatenation_adjoint(graph_, node, which, cotangent);
      case stored:
        return cotangent;
      case reinterpret:
        return reinterpretation_adjoint(graph_, node, cotangent);
      case reduction:
        if (node.reduction == Reduce::sum)
          return graph_.broadcast(cotangent, graph_.shape(node.arguments[0]));
        if (is_only_a_shift(graph_.graph(), at, outputs_)) break;
        return reduction_rule(derivative_of(node.reduction), at, node.arguments[0], node.reduced, cotangent);
      case matmul:
        return matmul_adjoint(graph_, node, which, cotangent);
      case indices:
        break;
    }
    return std::nullopt;
  }

  std::optional<int> element_rule(int at, GraphNode const& node, std::size_t which, int cotangent) {
    std::string_view const rule = derivatives_of(node.instruction.op, node.instruction.type)[which];
    if (rule.empty()) return std::nullopt;
    if (rule == "g") return cotangent;
    return apply_rule(graph_, rule, [&](char name) {
      if (name == 'g') return Term::of_node(graph_.cast(cotangent, precise(node.instruction.type)));
      if (name == 'y') return value(at);
      int const argument = node.arguments[name - 'a'];
      // Then small powers are products.
      if (name == 'b' && node.is(Op::power) && graph_[argument].is(Op::constant) &&
          is_float(graph_.type(argument))) {
        Value const wide =
            convert(graph_.type(argument), Type::float64, graph_[argument].instruction.constant);
        return Term::of_number(math::unpack<Type::float64>(wide));
      }
      return value(argument);
    });
  }

  int reduction_rule(std::string_view rule, int at, int terms, AxisSet reduced, int cotangent) {
    return apply_rule(graph_, rule, [&](char name) {
      if (name == 'g') return Term::of_node(graph_.cast(cotangent, precise(graph_.type(terms))));
      return name == 'r' ? axes_term(graph_, reduced) : value(name == 'y' ? at : terms);
    });
  }

  Term value(int at) { return Term::of_node(graph_.cast(at, precise(graph_.type(at)))); }

  TermBuilder& graph_;
  std::span<int const> outputs_;
  std::vector<bool> varies_;  ///< With an input.
  std::vector<int> totals_;
};

std::vector<int> placeholders_like(GraphBuilder& graph, std::span<int const> nodes) {
  std::vector<int> made;
  for (int const node : nodes) made.push_back(graph.placeholder(graph[node].dtype, graph.shape(node)));
  return made;
}

bool is_reduction(GraphNode const& node) { return node.kind == GraphNode::Kind::reduction; }
bool is_matmul(GraphNode const& node) { return node.kind == GraphNode::Kind::matmul; }

/// Reductions, and what is computed from one with no more elements than it has.
std::vector<bool> small_nodes(Graph const& graph) {
  std::vector<bool> small(graph.nodes.size());
  for (std::size_t at = 0; at < small.size(); ++at) {
    GraphNode const& node = graph.nodes[at];
    auto const is_as_small = [&](int argument) {
      return small[argument] && size_of(graph.nodes[argument].shape) >= size_of(node.shape);
    };
    small[at] = is_reduction(node) || std::ranges::any_of(node.arguments, is_as_small);
  }
  return small;
}

/// A program that could be one step should stay so. A variance reads a sample as one more input.
std::ptrdiff_t room_for_small_results(Graph const& graph, std::vector<bool> const& needed,
                                      std::size_t results) {
  auto room = static_cast<std::ptrdiff_t>(max_step_inputs - results);
  for (int at = 0; at < std::ssize(needed); ++at)
    room -= needed[at] && (graph.nodes[at].is(Op::input) || graph.spreads.contains(at)) ? 1 : 0;
  return room >= 0 ? room : max_step_reductions;
}

/// The candidates that are met on the way down from the `roots`, and which nodes are then left to compute.
std::pair<std::vector<int>, std::vector<bool>> first_candidates(Graph const& graph,
                                                                std::span<int const> roots,
                                                                std::vector<bool> const& is_candidate,
                                                                std::ptrdiff_t room) {
  std::vector<int> found;
  std::vector<bool> is_computed(graph.nodes.size());
  for (int const root : roots) is_computed[root] = true;
  for (int at = static_cast<int>(is_computed.size()); at-- > 0;) {
    if (!is_computed[at]) continue;
    if (is_candidate[at] && found.size() < max_step_reductions &&
        (is_matmul(graph.nodes[at]) || room-- > 0)) {
      found.push_back(at);
      is_computed[at] = false;
      continue;
    }
    for (int const argument : graph.nodes[at].arguments) is_computed[argument] = true;
  }
  return {found, is_computed};
}

}  // namespace

std::vector<int> cotangents_of(TermBuilder& graph, std::span<int const> inputs, std::span<int const> outputs,
                               std::span<int const> cotangents) {
  Backward backward(graph, inputs, outputs);
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    GraphNode const& given = graph[cotangents[at]];
    if (given.shape != graph[outputs[at]].shape || !has_derivative(given)) {
      graph.site.fail("{} of shape {} is no derivative for an array of shape {}", to_string(given.dtype),
                      to_string(given.shape), to_string(graph[outputs[at]].shape));
    }
    backward.add(outputs[at], cotangents[at]);
  }
  backward.run();
  std::vector<int> found;
  for (int const input : inputs) found.push_back(backward.total(input));
  return found;
}

// Cotangents are linear in those that they come from, and that map's transpose is the one of the tangents.
std::vector<int> tangents_of(TermBuilder& graph, std::span<int const> outputs, std::span<int const> inputs,
                             std::span<int const> tangents) {
  std::vector<int> const any = placeholders_like(graph, outputs);
  return cotangents_of(graph, any, cotangents_of(graph, inputs, outputs, any), tangents);
}

std::vector<int> worth_saving(TermBuilder& graph, std::span<int const> inputs, std::vector<int> outputs) {
  std::erase_if(outputs, [&](int output) { return !has_derivative(graph[output]); });
  std::vector<int> const gradients = cotangents_of(graph, inputs, outputs, placeholders_like(graph, outputs));
  std::vector<bool> const forward = graph.graph().needed_by(outputs);
  std::vector<bool> const small = small_nodes(graph.graph());
  // JAX may have no dtype of 64 bits.
  auto const is_wide = [&](int at) { return in_32_bits(graph.type(at)) != graph.type(at); };
  bool const may_be_wide = std::ranges::any_of(inputs, is_wide);

  std::vector<bool> is_candidate(forward.size());
  for (int at = 0; at < std::ssize(forward); ++at)
    is_candidate[at] = forward[at] && (small[at] || is_matmul(graph[at])) && (may_be_wide || !is_wide(at));
  std::ptrdiff_t const room = room_for_small_results(graph.graph(), forward, outputs.size());
  // A sum that is computed again may round otherwise. What was saved from it would then not match its
  // arguments, as a maximum must match one of its terms.
  while (true) {
    auto const [saved, is_computed] = first_candidates(graph.graph(), gradients, is_candidate, room);
    auto const could_differ = [&, &is_computed = is_computed](int node) {
      std::vector<bool> const sources = graph.graph().needed_by({&node, 1});
      for (int at = 0; at < node; ++at) {
        if (sources[at] && is_computed[at] && (is_reduction(graph[at]) || is_matmul(graph[at]))) return true;
      }
      return false;
    };
    auto const unsafe = std::ranges::find_if(saved, could_differ);
    if (unsafe == saved.end()) return saved;
    is_candidate[*unsafe] = false;
  }
}

}  // namespace transom::expr
