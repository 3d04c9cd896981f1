// The typed graph: a program bound to its operands. Every node has a shape and a dtype, every cast is
// explicit, equal nodes are one, and what is known on the host has been worked out.
//
// All movement comes down to three kinds of node, which only say where an element is: a view, a reshape and a
// concatenation.
#pragma once

#include <bitset>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "expr/ir/program.hpp"
#include "expr/ir/scalars.hpp"
#include "expr/parse/site.hpp"
#include "transom/operand.hpp"

namespace transom::expr {

inline constexpr int no_axis = -1;
inline constexpr std::size_t max_graph_nodes = 32768;

/// The index on one axis of a view's argument: `start + step * i`, where `i` is the view's own on `axis`.
struct AxisMap {
  std::int64_t axis = no_axis;
  std::int64_t start = 0;
  std::int64_t step = 1;

  friend bool operator==(AxisMap const&, AxisMap const&) = default;
};

struct GraphNode {
  enum class Kind {
    element,      ///< `instruction` on each element. Its arguments broadcast.
    view,         ///< By `axes`, which has an entry for each of the argument's.
    reshape,      ///< In C order.
    concatenate,  ///< Along `axis`.
    // The rest are in memory when another node reads them.
    stored,       ///< Its argument, where that lies already or else computed once.
    reinterpret,  ///< The same as a dtype of another size, with a last axis to match.
    indices,      ///< 0, 1, 2 and so on, as uint32.
    reduction,    ///< Applies `reduction` along the `reduced` axes, and leaves them with size 1.
    matmul,       ///< Of two stored stacks of matrices, with K at least 2.
  };

  Kind kind = Kind::element;
  DType dtype = boolean;
  Dims shape = {};
  std::vector<int> arguments = {};
  /// It has no arguments of its own. An input's `index` is among the names, and a scalar's among the graph's
  /// values. A scalar's `constant` is its value at present.
  Instruction instruction = {};
  ConstView const* array = nullptr;  ///< Of an input.
  std::vector<AxisMap> axes = {};
  std::size_t axis = 0;
  Reduce reduction = {};
  AxisSet reduced = {};

  [[nodiscard]] bool is(Op op) const { return kind == Kind::element && instruction.op == op; }
};

/// Says that a node is the place of the first extreme of `terms`, for a back end that has a better way to it.
struct Position {
  int terms;
  Reduce reduction;
  AxisSet reduced;
};

/// Says that a node is the sum of the squares of the `terms` less their mean, for its derivative.
struct Spread {
  int terms;
  AxisSet reduced;
};

struct Modulo {
  std::uint64_t modulus = 0;  ///< With none, sums wrap.
  /// Bounds the product of two elements. A uint64 counts as an int64 of the same residue.
  double largest_term = 0;
};

/// Says that a node is the matmul of two stored stacks with a modulus, for a back end that has that.
struct ModularProduct {
  std::vector<int> factors;
  Modulo modulo;
};

/// Points into the operands that it was made from.
struct Graph {
  /// Each comes after its arguments. Some may be unused.
  std::vector<GraphNode> nodes;
  std::vector<int> outputs = {};
  bool is_tuple = false;  ///< Even of one output.
  ScalarProgram scalars;
  /// Whether another value of a scalar operand could change a type or a shape, as `2 ** k` is a float for a
  /// negative `k`.
  bool is_typed_by_value = false;
  /// For each node of the syntax, its own if it is an array, and otherwise -1.
  std::vector<int> of_syntax = {};
  std::map<int, Position> positions = {};               ///< By node.
  std::map<int, Spread> spreads = {};                   ///< By node.
  std::map<int, ModularProduct> modular_products = {};  ///< By node.

  /// For each node, whether it is one of these or is needed to compute one.
  [[nodiscard]] std::vector<bool> needed_by(std::span<int const> roots) const;

  [[nodiscard]] GraphNode const& output(std::size_t number) const { return nodes[outputs[number]]; }
};

/// NumPy's broadcasting. Where the shapes disagree, the result has the extent of `a`.
[[nodiscard]] Dims broadcast_shape(Dims const& a, Dims const& b);
[[nodiscard]] bool shapes_agree(Dims const& a, Dims const& b);

/// With size 1 on the `reduced` axes.
[[nodiscard]] Dims reduced_shape(Dims shape, AxisSet reduced);

[[nodiscard]] std::int64_t size_of(Dims const& shape);

/// It chooses between ways to the same results.
enum class Purpose {
  running,     ///< The way may follow the inputs' strides.
  derivative,  ///< It may not, since what is saved must have the same shapes for any.
  pairing,     ///< Only shapes, dtypes and which axes meet are right. A product rearranges nothing.
};

/// Each function that makes a node returns its index.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::size_t operands) : graph_{.nodes = {}, .scalars = ScalarProgram(operands)} {}

  /// Where the errors of the nodes that follow point.
  Site site;
  Purpose purpose = Purpose::derivative;

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] GraphNode const& operator[](int node) const { return graph_.nodes[node]; }
  /// Fails for an opaque dtype, which nothing can compute on.
  [[nodiscard]] Type type(int node) const;
  [[nodiscard]] Dims shape(int node) const { return graph_.nodes[node].shape; }
  [[nodiscard]] std::int64_t rank(int node) const { return std::ssize(graph_.nodes[node].shape); }

  int input(ConstView const& array, int name);
  /// An array that equals no other, and has no elements to read.
  int placeholder(DType dtype, Dims const& shape);
  int constant(Type type, Value value, Dims const& shape = {});
  /// `rule` gives `value` for the present operands. Two with one `source` and `variant` have the same rule.
  int scalar(Type type, Value value, ScalarProgram::ValueRule rule, int source, int variant);
  /// A number that the host derives from others. Two with one `key` have the same rule.
  int number(std::string const& key, ScalarProgram::NumberRule rule);

  int cast(int node, Type type);
  /// The same bits, as a type of the same size.
  int bit_cast(int node, Type type);
  /// The arguments have one type, but for a condition, and their shapes agree.
  int apply(Op op, std::initializer_list<int> arguments);

  int view(int node, Dims const& shape, std::vector<AxisMap> axes);
  /// Axis `i` is the argument's `axes[i]`, or for `no_axis` a new one of size 1. Any that is left out has
  /// size 1.
  int permute(int node, Dims const& axes);
  int slice(int node, std::size_t axis, std::int64_t start, std::int64_t count, std::int64_t step = 1);
  int broadcast(int node, Dims const& shape);
  int reshape(int node, Dims const& shape);
  /// They have one dtype, and the same extents on the other axes.
  int concatenate(std::vector<int> nodes, std::size_t axis);

  int stored(int node);
  int reinterpret(int node, DType dtype, Dims const& shape);
  int indices(std::int64_t count);
  int reduce(Reduce reduction, int node, AxisSet reduced, Type result);
  int multiply(int a, int b, Type type, Dims const& shape);

  /// The same movement as `node`, of another argument with the same shape.
  int moved_like(int node, int argument);

  /// Fails if an array of this shape could not exist.
  void check_size(Dims const& shape, DType dtype) const;

  /// Any node, with no check that its parts agree.
  int add(GraphNode node);

 private:
  int compute(Op op, Type result, std::initializer_list<int> arguments);
  int compute_on_host(GraphNode const& node);

  Graph graph_;
  std::map<std::string, int> known_;
  std::map<std::string, int> numbers_;
};

/// For the keys of what must not be made twice.
template <class... Plain>
void append_key(std::string& key, Plain const&... values) {
  (key.append(reinterpret_cast<char const*>(&values), sizeof values), ...);
}

}  // namespace transom::expr
