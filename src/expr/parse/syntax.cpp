#include "expr/parse/syntax.hpp"

#include <algorithm>
#include <array>

namespace transom::expr {

using Form = Syntax::Form;

int Syntax::add(Node node) {
  nodes.push_back(std::move(node));
  return result = static_cast<int>(nodes.size()) - 1;
}

bool Syntax::may_have_matmul() const { return std::ranges::any_of(nodes, &Node::is_product); }

bool Syntax::has_modulus(Node const& node) const {
  std::size_t const at = node.form == Form::matmul || node.builtin == Builtin::matrix_power ? 2 : 3;
  return node.is_product() && at < node.arguments.size() && nodes[node.arguments[at]].form != Form::none;
}

std::string key_of(Syntax const& syntax) {
  std::string key;
  key.reserve(32 * syntax.nodes.size());
  auto const append = [&](auto value) { key.append(reinterpret_cast<char const*>(&value), sizeof value); };
  auto const append_small = [&](auto... values) {
    append(std::array{static_cast<std::uint16_t>(values)...});
  };
  append_small(syntax.result);
  for (Syntax::Node const& node : syntax.nodes) {
    append_small(node.form, node.op, node.reduction, node.builtin, node.type, node.name, node.brackets,
                 node.arguments.size(), node.word.size(), node.number.index());
    for (int const argument : node.arguments) append_small(argument);
    key += node.word;
    if (node.form == Form::literal) std::visit(append, node.number);
  }
  return key;
}

Syntax sum_call(std::optional<Dims> const& axes, bool keepdims) {
  Syntax syntax{.text = {}, .names = {"the input"}};
  syntax.nodes.reserve(5 + (axes ? axes->size() : 0));
  int const x = syntax.add({.form = Form::operand});
  int const none = syntax.add({.form = Form::none});
  if (axes) {
    std::vector<int> listed;
    for (std::int64_t const axis : *axes) listed.push_back(syntax.add_integer(axis));
    if (listed.size() != 1) syntax.add({.form = Form::tuple, .arguments = listed});
  }
  int const axis = syntax.result;
  int const keeps = syntax.add({.form = Form::literal, .number = keepdims});
  syntax.add({.form = Form::reduction, .reduction = Reduce::sum, .arguments = {x, axis, keeps, none}});
  return syntax;
}

Syntax matmul_call(std::optional<std::uint64_t> modulus) {
  Syntax syntax{.text = {}, .names = {"a", "b"}};
  syntax.nodes.reserve(4);
  std::vector arguments{syntax.add({.form = Form::operand, .name = 0}),
                        syntax.add({.form = Form::operand, .name = 1})};
  if (modulus) arguments.push_back(syntax.add({.form = Form::literal, .number = Integer{*modulus - 1} + 1}));
  syntax.add({.form = Form::matmul, .arguments = std::move(arguments)});
  return syntax;
}

}  // namespace transom::expr
