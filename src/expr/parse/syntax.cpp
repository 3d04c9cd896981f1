#include "expr/parse/syntax.hpp"

namespace transom::expr {

Syntax sum_call(std::optional<Dims> const& axes, bool keepdims) {
  using Form = Syntax::Form;
  Syntax syntax{
      .text = {},
      .names = {"the input"},
      .nodes = {{.form = Form::operand}, {.form = Form::reduction, .op = Op::add, .keepdims = keepdims}}};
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
