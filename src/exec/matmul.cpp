#include "transom/matmul.hpp"

#include <array>

#include "exec/evaluate.hpp"
#include "exec/run_tree.hpp"
#include "exec/validate.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/syntax.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom {
namespace {

/// The graph that `use` is given points into this call's own operands.
template <class Use>
auto with_matmul_tree(ConstView const& a, ConstView const& b, Options const& options, Use const& use) {
  expr::Syntax const syntax = expr::matmul_call();
  std::array const operands{Operand(syntax.names[0], a), Operand(syntax.names[1], b)};
  return use(expr::build_graph(syntax, operands, options.dtype, "matmul"));
}

}  // namespace

Expression::Result exec::matmul_result(ConstView const& a, ConstView const& b, Options const& options) {
  return with_matmul_tree(
      a, b, options, [](expr::Graph const& graph) { return Expression::Result{graph.shape(), graph.dtype}; });
}

void matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options) {
  with_matmul_tree(a, b, options,
                   [&](expr::Graph const& graph) { exec::run_tree("matmul", graph, out, options); });
}

void prepare(Device device) {
  exec::check_device("prepare", device);
  if (device.kind() == Device::Kind::cpu) return;
  static_cast<void>(gpu::Queue(device, nullptr).blas());
}

}  // namespace transom
