#include "ops/run_tree.hpp"

#include <algorithm>

#include "expr/plan.hpp"
#include "ops/run_plan.hpp"
#include "ops/validate.hpp"
#include "os/fail.hpp"

namespace transom::ops {
namespace {

bool has_bytes(ConstView const& view) { return view.size() != 0 && view.dtype().size() != 0; }

void check_output(std::string_view operation, expr::Tree const& tree, View const& out) {
  for (expr::TreeNode const& node : tree.nodes) {
    if (node.operand != nullptr && node.operand->view()->device() != out.device()) {
      fail(ErrorCode::invalid_argument, "{}: the output is on {}, but {} is on {}", operation,
           to_string(out.device()), node.operand->name(), to_string(node.operand->view()->device()));
    }
  }
  check_device(operation, out.device());
  if (out.shape() != tree.shape() || out.dtype() != tree.dtype) {
    fail(ErrorCode::invalid_argument, "{}: the result is {} of shape {}, but the output is {} of shape {}",
         operation, to_string(tree.dtype), to_string(tree.shape()), to_string(out.dtype()),
         to_string(out.shape()));
  }
  if (has_bytes(out)) check_no_self_overlap(operation, out, make_loop_nest(out, {}));
}

}  // namespace

void run_tree(std::string_view operation, expr::Tree const& tree, View const& out, expr::Backend& backend) {
  check_output(operation, tree, out);
  if (has_bytes(out)) run_plan(backend, expr::lower(tree), out);
}

}  // namespace transom::ops
