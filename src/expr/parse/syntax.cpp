#include "expr/parse/syntax.hpp"

#include <algorithm>

namespace transom::expr {

std::string key_of(Syntax const& syntax) {
  std::string key;
  auto const append = [&](auto value) { key.append(reinterpret_cast<char const*>(&value), sizeof value); };
  auto const append_small = [&](auto... values) { append(std::array{static_cast<std::int16_t>(values)...}); };
  append_small(syntax.leading_results.size());
  for (int const result : syntax.leading_results) append_small(result);
  for (Syntax::Node const& node : syntax.nodes) {
    auto const [a, b, c] = node.arguments;
    append_small(node.form, node.op, node.reduction, node.type, a, b, c, node.name,
                 node.axes ? std::ssize(*node.axes) : -1, 2 * node.bare_axes + node.keepdims,
                 node.number.index());
    if (node.axes) std::ranges::for_each(*node.axes, append);
    if (node.form == Syntax::Form::literal) std::visit(append, node.number);
  }
  return key;
}

Syntax sum_call(std::optional<Dims> const& axes, bool keepdims) {
  using Form = Syntax::Form;
  Syntax syntax{.text = {},
                .names = {"the input"},
                .nodes = {{.form = Form::operand},
                          {.form = Form::reduction, .reduction = Reduce::sum, .keepdims = keepdims}}};
  if (axes) syntax.nodes.back().axes.emplace(axes->begin(), axes->end());
  syntax.nodes.back().bare_axes = axes && axes->size() == 1;
  return syntax;
}

Syntax matmul_call() {
  using Form = Syntax::Form;
  return {.text = {},
          .names = {"a", "b"},
          .nodes = {{.form = Form::operand, .name = 0},
                    {.form = Form::operand, .name = 1},
                    {.form = Form::matmul, .arguments = {0, 1}}}};
}

}  // namespace transom::expr
