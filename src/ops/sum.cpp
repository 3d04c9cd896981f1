// `sum` is the expression `sum(x, axis=...)`, made with no text to parse.
#include "transom/sum.hpp"

#include "expr/typing.hpp"
#include "ops/run_tree.hpp"

namespace transom {

void sum(View const& out, ConstView const& in, Axes const& axes, Options const& options) {
  using Form = expr::Syntax::Form;
  Operand const operand("the input", in);
  expr::Syntax syntax{.text = {},
                      .names = {operand.name()},
                      .nodes = {{.form = Form::operand}, {.form = Form::reduction, .op = expr::Op::add}}};
  expr::Syntax::Node& call = syntax.nodes.back();
  if (axes.list()) call.axes.emplace(axes.list()->begin(), axes.list()->end());
  call.keepdims = out.rank() == in.rank();
  auto const operands = std::span(&operand, 1);
  ops::run_tree("sum", expr::type_tree(syntax, operands, options.dtype, "sum"), out, options);
}

}  // namespace transom
