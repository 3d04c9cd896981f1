// `matmul` is the expression `a @ b`, made with no text to parse.
#include "transom/matmul.hpp"

#include <array>

#include "expr/typing.hpp"
#include "gpu/runtime/queue.hpp"
#include "ops/evaluate.hpp"
#include "ops/run_tree.hpp"
#include "ops/validate.hpp"

namespace transom {
namespace {

/// The tree that `use` is given points into this call's own operands.
template <class Use>
auto with_product_tree(ConstView const& a, ConstView const& b, Options const& options, Use const& use) {
  using Form = expr::Syntax::Form;
  std::array const operands{Operand("a", a), Operand("b", b)};
  expr::Syntax const syntax{.text = {},
                            .names = {"a", "b"},
                            .nodes = {{.form = Form::operand, .name = 0},
                                      {.form = Form::operand, .name = 1},
                                      {.form = Form::product, .arguments = {0, 1}}}};
  return use(expr::type_tree(syntax, operands, options.dtype, "matmul"));
}

}  // namespace

Expression::Result ops::matmul_result(ConstView const& a, ConstView const& b, Options const& options) {
  return with_product_tree(
      a, b, options, [](expr::Tree const& tree) { return Expression::Result{tree.shape(), tree.dtype}; });
}

void matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options) {
  with_product_tree(a, b, options,
                    [&](expr::Tree const& tree) { ops::run_tree("matmul", tree, out, options); });
}

void prepare(Device device) {
  ops::check_device("prepare", device);
  if (device.kind() == Device::Kind::cpu) return;
  static_cast<void>(gpu::Queue(device, nullptr).blas());
}

}  // namespace transom
