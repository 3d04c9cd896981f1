// Brings `a @ b` to a matmul of two stacks of matrices, or to something simpler.
#include <limits>

#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "expr/ir/products.hpp"
#include "expr/ir/promotion.hpp"
#include "os/counted.hpp"

namespace transom::expr {
namespace {

Dims batch_of(Dims const& shape) { return {shape.begin(), shape.end() - 2}; }
std::int64_t rows_of(Dims const& shape) { return shape[shape.size() - 2]; }
std::int64_t columns_of(Dims const& shape) { return shape[shape.size() - 1]; }

/// With K = 1 there is nothing to add up, and a column times a row is just their broadcast.
int outer_product_node(GraphBuilder& graph, int column, int row) {
  int term = graph.apply(Op::multiply, {insert_axes(graph, column, graph.rank(column)),
                                        insert_axes(graph, row, graph.rank(row) - 2)});
  term = drop_axes(graph, term, AxisSet().set(graph.rank(term) - 2));
  // A sum starts from +0, so it is never -0.
  return !is_inexact(graph.type(term)) ? term
                                       : graph.apply(Op::add, {term, graph.constant(graph.type(term), {})});
}

/// A product of bools with a vector reads each once, and can stop at the first pair that is true.
int any_pair_node(GraphBuilder& graph, int a, int b) {
  int const pairs = graph.apply(
      Op::bit_and, {insert_axes(graph, a, graph.rank(a)), insert_axes(graph, b, graph.rank(b) - 2)});
  AxisSet const inner = AxisSet().set(graph.rank(pairs) - 2);
  return drop_axes(graph, graph.reduce(Reduce::max, pairs, inner, Type::boolean), inner);
}

/// A back end widens an integer as it reads it, so a cast that does so is left out. A bool can be any byte,
/// and is first made 0 or 1.
int factor(GraphBuilder& graph, int x, Type working) {
  if (!is_integer(working)) return graph.cast(x, working);
  std::vector<int> moves;
  int inner = x;
  for (; graph[inner].kind == GraphNode::Kind::view || graph[inner].kind == GraphNode::Kind::reshape;
       inner = graph[inner].arguments[0]) {
    moves.push_back(inner);
  }
  if (graph[inner].is(Op::cast) && graph.type(inner) == working) {
    inner = graph[inner].arguments[0];
    if (is_inexact(graph.type(inner)) || math::size_of(graph.type(inner)) > math::size_of(working)) return x;
    for (x = inner; !moves.empty(); moves.pop_back()) x = graph.moved_like(moves.back(), x);
  }
  return graph.type(x) == Type::boolean ? graph.cast(x, Type::uint8) : x;
}

/// Both have at least two axes.
int matrices_node(GraphBuilder& graph, int a, int b, Dims const& shape) {
  Type type = promote(graph.type(a), graph.type(b));
  if (is_minifloat(type)) type = Type::float32;
  std::int64_t const terms = columns_of(graph.shape(a));
  // Bools are counted, in a type that cannot wrap round to 0.
  Type const counter = terms <= std::numeric_limits<std::uint8_t>::max()    ? Type::uint8
                       : terms <= std::numeric_limits<std::uint16_t>::max() ? Type::uint16
                       : terms <= std::numeric_limits<std::uint32_t>::max() ? Type::uint32
                                                                            : Type::uint64;
  Type const working = type == Type::boolean ? counter : type;
  graph.check_size(shape, to_dtype(working));
  if (terms == 0) return graph.constant(type, {}, shape);
  if (terms == 1)
    return graph.cast(outer_product_node(graph, graph.cast(a, working), graph.cast(b, working)), type);
  bool const is_thin = rows_of(shape) == 1 || columns_of(shape) == 1;
  if (type == Type::boolean && is_thin && shape.size() < max_rank && size_of(shape) != 0)
    return any_pair_node(graph, a, b);
  int const left = factor(graph, a, working);
  return graph.cast(graph.multiply(left, factor(graph, b, working), working, shape), type);
}

}  // namespace

int matmul_node(GraphBuilder& graph, int a, int b, Modulus modulus) {
  Dims const given[2] = {graph.shape(a), graph.shape(b)};
  auto const refuse = [&](std::string_view reason) {
    graph.site.fail("shapes {} and {} cannot be multiplied as matrices: {}", to_string(given[0]),
                    to_string(given[1]), reason);
  };
  if (given[0].empty() || given[1].empty()) refuse("a number has no rows or columns; '*' scales by it");
  bool const is_row = given[0].size() == 1;
  bool const is_column = given[1].size() == 1;
  if (is_row) a = insert_axes(graph, a, 0);
  if (is_column) b = insert_axes(graph, b, 1);

  Dims const left = graph.shape(a);
  Dims const right = graph.shape(b);
  if (columns_of(left) != rows_of(right)) {
    refuse(fmt::format("the first has {}, but the second has {}", counted(columns_of(left), "column"),
                       counted(rows_of(right), "row")));
  }
  if (!shapes_agree(batch_of(left), batch_of(right))) refuse("the axes before the last two do not broadcast");
  Dims shape = broadcast_shape(batch_of(left), batch_of(right));
  shape.push_back(rows_of(left));
  shape.push_back(columns_of(right));
  return drop_axes(
      graph,
      modulus ? modular_matrices_node(graph, a, b, shape, *modulus) : matrices_node(graph, a, b, shape),
      AxisSet().set(shape.size() - 2, is_row).set(shape.size() - 1, is_column));
}

Term builtin::matrix_power(TermBuilder& graph, Arguments given) {
  int square = as_array(graph, given[0]);
  Dims const shape = graph.shape(square);
  if (shape.size() < 2 || rows_of(shape) != columns_of(shape))
    graph.site.fail("only square matrices have powers, and the shape is {}", to_string(shape));
  constexpr std::string_view wanted = "a power, which is an integer from 0 up";
  Number const power = graph.fixed_number(given[1], wanted);
  if (category_of(power) != Category::integer || to_integer(power) < 0)
    graph.fail_expecting(wanted, given[1]);
  Modulus const modulus = modulus_of(graph, given[2]);
  Type const own = is_minifloat(graph.type(square)) ? Type::float32 : graph.type(square);
  Type const type = modulus ? residue_type(graph, {&square, 1}, *modulus) : own;

  std::optional<int> result;
  for (Integer left = to_integer(power); left != 0; left /= 2) {
    if (left % 2 != 0) result = result ? matmul_node(graph, *result, square, modulus) : square;
    if (left != 1) square = matmul_node(graph, square, square, modulus);
  }
  if (!result && size_of(shape) != 0) {
    int const places = graph.indices(rows_of(shape));
    result = graph.broadcast(graph.apply(Op::equal, {places, insert_axes(graph, places, 1)}), shape);
  }
  if (modulus && to_integer(power) == 1) result = residue_node(graph, square, *modulus);
  return Term::of_node(graph.cast(result.value_or(square), type));
}

}  // namespace transom::expr
