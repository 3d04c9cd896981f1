// `matmul` is the expression `a @ b`, made with no text to parse.
#include "transom/matmul.hpp"

#include <array>

#include "expr/typing.hpp"
#include "gpu/runtime/queue.hpp"
#include "ops/run_tree.hpp"
#include "ops/validate.hpp"

namespace transom {

void matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options) {
  using Form = expr::Syntax::Form;
  std::array const operands{Operand("a", a), Operand("b", b)};
  expr::Syntax const syntax{.text = {},
                            .names = {"a", "b"},
                            .nodes = {{.form = Form::operand, .name = 0},
                                      {.form = Form::operand, .name = 1},
                                      {.form = Form::product, .arguments = {0, 1}}}};
  ops::run_tree("matmul", expr::type_tree(syntax, operands, options.dtype, "matmul"), out, options);
}

void prepare(Device device) {
  ops::check_device("prepare", device);
  if (device.kind() == Device::Kind::cpu) return;
  static_cast<void>(gpu::Queue(device, nullptr).blas());
}

}  // namespace transom
