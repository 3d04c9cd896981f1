#include "exec/run_tree.hpp"

#include <algorithm>

#include "exec/backends.hpp"
#include "exec/run_plan.hpp"
#include "exec/validate.hpp"
#include "expr/lower/steps.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::exec {
namespace {

bool has_bytes(ConstView const& view) { return view.size() != 0 && view.dtype().size() != 0; }

void check_output(std::string_view operation, expr::Graph const& graph, View const& out) {
  for (expr::GraphNode const& node : graph.nodes) {
    if (node.operand != nullptr && node.operand->view()->device() != out.device()) {
      fail(ErrorCode::invalid_argument, "{}: the output is on {}, but {} is on {}", operation,
           to_string(out.device()), node.operand->name(), to_string(node.operand->view()->device()));
    }
  }
  check_device(operation, out.device());
  if (out.shape() != graph.shape() || out.dtype() != graph.dtype) {
    bool const only_dtype = operation == "matmul" && out.shape() == graph.shape();
    fail(ErrorCode::invalid_argument, "{}: the result is {} of shape {}, but the output is {} of shape {}{}",
         operation, to_string(graph.dtype), to_string(graph.shape()), to_string(out.dtype()),
         to_string(out.shape()), only_dtype ? "; the dtype option sets the result's" : "");
  }
  if (has_bytes(out)) check_no_self_overlap(operation, out, make_loop_nest(out, {}));
}

void check_pointers(std::string_view operation, expr::Graph const& graph, View const& out,
                    gpu::Queue const& queue) {
  auto const check = [&](void const* data, std::string_view name) {
    queue.check_pointer(data, std::string(operation).append(": ").append(name).c_str());
  };
  check(out.data(), "the output");
  for (auto node = graph.nodes.begin(); node != graph.nodes.end(); ++node) {
    Operand const* const operand = node->operand;
    if (operand == nullptr || !has_bytes(*operand->view())) continue;
    bool const first_use = std::ranges::find(graph.nodes, operand, &expr::GraphNode::operand) == node;
    if (first_use) check(operand->view()->data(), operand->name());
  }
}

}  // namespace

void run_tree(std::string_view operation, expr::Graph const& graph, View const& out, expr::Backend& backend) {
  os::IeeeMode const ieee;
  check_output(operation, graph, out);
  if (has_bytes(out)) run_plan(backend, expr::lower(graph), out);
}

void run_tree(std::string_view operation, expr::Graph const& graph, View const& out, Options const& options) {
  check_options(operation, options, out.device());
  if (out.device().kind() == Device::Kind::cpu) {
    CpuBackend backend(options);
    run_tree(operation, graph, out, backend);
    return;
  }
  os::IeeeMode const ieee;
  check_output(operation, graph, out);
  // Made even for an empty array, so that an absent device is always an error.
  gpu::Queue const queue(out.device(), options.stream);
  if (!has_bytes(out)) return;
  check_pointers(operation, graph, out, queue);
  GpuBackend backend(queue, out.device(), options);
  run_plan(backend, expr::lower(graph), out);
}

}  // namespace transom::exec
