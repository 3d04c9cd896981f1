// The typed graph: an expression bound to its operands. Every node has a shape and a type, every cast is
// explicit, and what is known on the host has been worked out.
#pragma once

#include <array>
#include <bitset>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "expr/ir/index_map.hpp"
#include "expr/ir/program.hpp"
#include "expr/ir/scalars.hpp"
#include "expr/parse/site.hpp"
#include "transom/operand.hpp"

namespace transom::expr {

using AxisSet = std::bitset<max_rank>;

/// Tells run-time scalars apart without looking at their values, which must not change the program.
struct ScalarOrigin {
  std::string_view text;  ///< Of the subexpression that gave rise to it.
  int ordinal = 0;        ///< Among those that it gave rise to.

  friend bool operator==(ScalarOrigin const&, ScalarOrigin const&) = default;
};

struct GraphNode {
  enum class Kind {
    element,      ///< `instruction` on each element. Its arguments broadcast.
    permutation,  ///< Axis `i` is the argument's `axes[i]`, or a `new_axis`. Any that is left out has size 1.
    reduction,    ///< Applies `reduction` along the `reduced` axes, and leaves them with size 1.
    matmul,       ///< Of two stacks of matrices of its own type, with K at least 1.
  };

  GraphNode(Instruction const& what, Dims const& extents) : instruction(what), shape(extents) {}

  [[nodiscard]] int arity() const {
    return kind == Kind::element ? math::arity(instruction.op) : kind == Kind::matmul ? 2 : 1;
  }

  Kind kind = Kind::element;
  /// Its arguments are nodes. A scalar's `index` is among the graph's values, and its `constant` is its value
  /// at present.
  Instruction instruction;
  Operand const* operand = nullptr;  ///< Of an input.
  ScalarOrigin origin;
  Reduce reduction = {};
  AxisSet reduced;
  Dims shape;
  Dims axes;
};

/// Points into the operands and the text that it was made from.
struct Graph {
  struct Output {
    int node;
    DType dtype;  ///< That of the node, unless it is opaque.
  };

  /// Each comes after its arguments. Some may be unused.
  std::vector<GraphNode> nodes;
  std::vector<Output> outputs;
  ScalarProgram scalars;
  /// Whether another value of a scalar operand could change a type, as `2 ** k` is a float for a negative
  /// `k`.
  bool is_typed_by_value = false;

  [[nodiscard]] Dims const& shape(std::size_t output) const { return nodes[outputs[output].node].shape; }
};

/// NumPy's broadcasting. Where the shapes disagree, the result has the extent of `a`.
[[nodiscard]] Dims broadcast_shape(Dims const& a, Dims const& b);
[[nodiscard]] bool shapes_agree(Dims const& a, Dims const& b);
/// With size 1 on the `reduced` axes.
[[nodiscard]] Dims reduced_shape(Dims shape, AxisSet reduced);

/// Each function that makes a node returns its index.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::size_t operands) : scalars_(operands) {}

  [[nodiscard]] ScalarProgram& scalars() { return scalars_; }

  /// The nodes that follow are for the subexpression `text`, and its errors point at `site`.
  void begin(Site const& site, std::string_view text);
  [[nodiscard]] Site const& site() const { return site_; }

  [[nodiscard]] Type type(int node) const { return nodes_[node].instruction.type; }
  [[nodiscard]] Dims const& shape(int node) const { return nodes_[node].shape; }

  int input(Operand const& operand, Type type);
  int constant(Type type, Value value, Dims const& shape = {});
  /// `rule` gives `value` for the present operands. With no origin, it has that of the subexpression at hand.
  int scalar(Type type, Value value, ScalarProgram::ValueRule rule, ScalarOrigin origin = {});
  int cast(int node, Type type);
  /// The arguments have one type, but for a condition, and their shapes agree.
  int apply(Op op, std::initializer_list<int> arguments);
  int permute(int node, Dims const& axes);
  int reduce(Reduce reduction, int node, AxisSet reduced, Type result);
  int multiply(int a, int b, Dims const& shape);
  /// Fails if an array of this shape could not exist.
  void check_size(Dims const& shape, Type type) const;

  void add_output(int node, DType dtype) { outputs_.push_back({node, dtype}); }

  [[nodiscard]] Graph finish() && { return {std::move(nodes_), std::move(outputs_), std::move(scalars_)}; }

 private:
  int add(Instruction const& instruction, Dims const& shape);
  int compute(Op op, Type result, std::initializer_list<int> arguments);

  std::vector<GraphNode> nodes_;
  std::vector<Graph::Output> outputs_;
  ScalarProgram scalars_;
  Site site_;
  ScalarOrigin next_origin_;
};

}  // namespace transom::expr
