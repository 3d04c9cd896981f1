#include "transom/sum.hpp"

#include "exec/run_tree.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/syntax.hpp"

namespace transom {

void sum(View const& out, ConstView const& in, Axes const& axes, Options const& options) {
  expr::Syntax const syntax = expr::sum_call(axes.list(), out.rank() == in.rank());
  Operand const operand(syntax.names.front(), in);
  auto const operands = std::span(&operand, 1);
  exec::run_tree("sum", expr::build_graph(syntax, operands, options.dtype, "sum"), out, options);
}

}  // namespace transom
