#include "expr/derive/transforms.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "core/permutation.hpp"
#include "expr/derive/batch.hpp"
#include "expr/derive/gradient.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/typing.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::expr {
namespace {

using Nodes = std::vector<int>;

class Derivation {
 public:
  Derivation(TermBuilder& graph, Syntax const& syntax, std::span<Transform const> transforms,
             std::optional<DType> dtype)
      : graph_(graph), syntax_(syntax), transforms_(transforms), dtype_(dtype) {}

  /// The results of the program after so many of the transforms.
  Nodes results(std::size_t count, std::vector<Term> const& operands) {
    Nodes made = count == 0 ? untransformed(operands) : transformed(count - 1, operands);
    stages_.push_back({operands, made});
    return made;
  }

 private:
  struct Stage {
    std::vector<Term> operands;
    Nodes results;
  };

  Nodes untransformed(std::vector<Term> const& operands) {
    add_program(graph_, syntax_, [&](std::size_t name) { return operands[name]; }, dtype_);
    graph_.site.text = {};
    return graph_.graph().outputs;
  }

  Nodes transformed(std::size_t earlier, std::vector<Term> own) {
    using enum Transform::Kind;
    Transform const& transform = transforms_[earlier];
    Nodes added(transform.added_operands());
    for (auto at = added.rbegin(); at != added.rend(); ++at, own.pop_back())
      *at = as_array(graph_, own.back());
    Nodes const listed = arrays(own, transform.operands);
    for (std::size_t const at : transform.operands) {
      if (transform.kind == vmap || transform.kind == absent) own[at] = one_item(own[at].node);
      own[at].is_weak |= transform.kind == weaken;
    }

    Nodes made = results(earlier, own);
    switch (transform.kind) {
      case vjp:
        return cotangents_of(graph_, listed, picked(made, transform.results), added);
      case adjoint:
        return conjugated(cotangents_of(graph_, listed, picked(made, transform.results), conjugated(added)));
      case jvp:
        return tangents_of(graph_, picked(made, transform.results), listed, added);
      case vmap:
        return batched(graph_, made, arrays(own, transform.operands), listed);
      case save:
        std::ranges::copy(worth_saving(graph_, listed, made), std::back_inserter(made));
        break;
      case reuse:
        replace_saved(item(stages_, transform.more[0]), transform.operands, added);
        break;
      case narrow:
        for (std::size_t const at : transform.results)
          made[at] = graph_.cast(item(made, at), in_32_bits(graph_.type(item(made, at))));
        break;
      case permute:
        permute_results(transform, made);
        break;
      case absent:
      case weaken:
        break;
    }
    return made;
  }

  template <class T>
  [[nodiscard]] T const& item(std::vector<T> const& list, std::size_t at) const {
    if (at >= list.size()) graph_.site.fail("a transform names item {} of a list of {}", at, list.size());
    return list[at];
  }

  [[nodiscard]] Nodes picked(Nodes const& nodes, std::vector<std::size_t> const& places) const {
    Nodes found;
    for (std::size_t const at : places) found.push_back(item(nodes, at));
    return found;
  }

  [[nodiscard]] Nodes arrays(std::vector<Term> const& operands,
                             std::vector<std::size_t> const& places) const {
    Nodes found;
    for (std::size_t const at : places) {
      if (item(operands, at).is_number()) graph_.site.fail("{} must be an array", syntax_.names[at]);
      found.push_back(operands[at].node);
    }
    return found;
  }

  Term one_item(int array) {
    Dims const shape = graph_.shape(array);
    if (shape.empty()) graph_.site.fail("an array of rank 0 has no first axis to map over");
    return Term::of_node(graph_.placeholder(graph_[array].dtype, {shape.begin() + 1, shape.end()}));
  }

  Nodes conjugated(Nodes nodes) {
    for (int& node : nodes) node = is_complex(graph_.type(node)) ? graph_.apply(Op::conj, {node}) : node;
    return nodes;
  }

  void replace_saved(Stage const& stage, std::vector<std::size_t> const& varied, Nodes const& given) {
    Nodes const saved = worth_saving(graph_, arrays(stage.operands, varied), stage.results);
    auto const is_alike = [&](int a, int b) {
      return graph_[a].dtype == graph_[b].dtype && graph_[a].shape == graph_[b].shape;
    };
    if (!std::ranges::equal(saved, given, is_alike))
      graph_.site.fail("the arrays that were saved for the gradient do not belong to these operands");
    for (std::size_t at = 0; at < saved.size(); ++at) {
      graph_.graph().nodes[saved[at]] = graph_[given[at]];
      graph_.graph().positions.erase(saved[at]);
    }
  }

  void permute_results(Transform const& transform, Nodes& made) {
    Dims const axes = transform.more;
    if (!std::ranges::is_permutation(axes, identity_axes(axes.size())))
      graph_.site.fail("axes {} are not a permutation", to_string(axes));
    for (std::size_t at = 0; at < made.size(); ++at) {
      if (graph_.rank(made[at]) == std::ssize(axes) &&
          (transform.results.empty() || std::ranges::count(transform.results, at) != 0))
        made[at] = graph_.permute(made[at], axes);
    }
  }

  TermBuilder& graph_;
  Syntax const& syntax_;
  std::span<Transform const> transforms_;
  std::optional<DType> dtype_;
  std::vector<Stage> stages_;  ///< After each number of transforms.
};

}  // namespace

std::size_t Transform::added_operands() const {
  if (kind == Kind::vjp || kind == Kind::adjoint) return results.size();
  return kind == Kind::jvp ? operands.size() : kind == Kind::reuse ? more[1] : 0;
}

std::vector<Transform> parse_transforms(std::string_view text) {
  constexpr auto names = std::to_array<std::pair<std::string_view, Transform::Kind>>({
#define TRANSOM_KIND(name) {#name, Transform::Kind::name}
      TRANSOM_KIND(vjp), TRANSOM_KIND(adjoint), TRANSOM_KIND(jvp), TRANSOM_KIND(vmap), TRANSOM_KIND(save),
      TRANSOM_KIND(reuse), TRANSOM_KIND(absent), TRANSOM_KIND(weaken), TRANSOM_KIND(narrow),
      TRANSOM_KIND(permute)
#undef TRANSOM_KIND
  });
  constexpr std::size_t most_transforms = 256;
  std::vector<Transform> all;
  std::istringstream whole{std::string(text)};
  for (std::string line; std::getline(whole, line, ';');) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    auto const* const known = std::ranges::find(names, name, &decltype(names)::value_type::first);
    Transform made{.kind = known != names.end() ? known->second : Transform::Kind{}};
    for (auto* const list : {&made.operands, &made.results, &made.more}) {
      for (std::uint16_t number = 0; std::isdigit((words >> std::ws).peek()) != 0 && words >> number;)
        list->push_back(number);
      if (words.peek() == ':') words.ignore();
    }
    bool const is_complete = made.kind == Transform::Kind::reuse  ? made.more.size() == 2
                             : made.kind == Transform::Kind::vmap ? !made.operands.empty()
                                                                  : true;
    if (known == names.end() || !words.eof() || !is_complete || all.size() == most_transforms)
      fail(ErrorCode::invalid_argument, "'{}' is not a transform of a program, or is one too many", line);
    all.push_back(std::move(made));
  }
  return all;
}

Graph derive_graph(Syntax const& syntax, std::span<Transform const> transforms, Operands operands,
                   std::optional<DType> dtype, std::string_view operation) {
  os::IeeeMode const ieee;
  TermBuilder builder(syntax.names.size());
  builder.site.operation = operation;
  std::vector<Term> terms(syntax.names.size());
  for (std::size_t at = 0; at < terms.size(); ++at) terms[at] = operand_term(builder, syntax, operands, at);
  Graph& graph = builder.graph();
  graph.outputs = Derivation(builder, syntax, transforms, dtype).results(transforms.size(), terms);
  graph.is_tuple |= graph.outputs.size() != 1;
  std::vector<bool> const needed = graph.needed_by(graph.outputs);
  for (std::size_t at = 0; at < needed.size(); ++at) {
    if (needed[at] && graph.nodes[at].is(Op::input) && graph.nodes[at].array == nullptr)
      builder.site.fail("the derivative needs the elements of an operand that was not kept for it");
  }
  std::erase_if(graph.positions, [&](auto const& position) { return !needed[position.first]; });
  // What was saved for a gradient may stand for a part of one, whose factors are then not kept.
  if (std::ranges::any_of(graph.nodes,
                          [](GraphNode const& node) { return node.is(Op::input) && node.array == nullptr; }))
    graph.modular_products.clear();
  return std::move(graph);
}

Type in_32_bits(Type type) {
  DType const dtype = to_dtype(type);
  return math::size_of(part_type(type)) == 8 ? to_type({dtype.kind(), dtype.size() / 2}).value() : type;
}

}  // namespace transom::expr
