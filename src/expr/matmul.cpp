#include "expr/matmul.hpp"

#include <limits>

#include "expr/promotion.hpp"
#include "os/counted.hpp"

namespace transom::expr {
namespace {

Dims batch_of(Dims const& shape) { return {shape.begin(), shape.end() - 2}; }
std::int64_t rows_of(Dims const& shape) { return shape[shape.size() - 2]; }
std::int64_t columns_of(Dims const& shape) { return shape[shape.size() - 1]; }

/// With one term there is nothing to add up, and a column times a row is just their broadcast.
int outer_product_node(TreeBuilder& tree, int column, int row) {
  int const term = tree.apply(Op::multiply, {column, row});
  // A sum starts from +0, so it is never -0.
  return tree.type(term) < Type::float16 ? term
                                         : tree.apply(Op::add, {term, tree.constant(tree.type(term), {})});
}

/// Both have at least two axes.
int matrices_node(TreeBuilder& tree, int a, int b, Dims const& shape) {
  Type const type = promote(tree.type(a), tree.type(b));
  std::int64_t const terms = columns_of(tree.shape(a));
  // Bools are counted, in a type that cannot wrap round to 0.
  Type const counter = terms <= std::numeric_limits<std::uint8_t>::max()    ? Type::uint8
                       : terms <= std::numeric_limits<std::uint16_t>::max() ? Type::uint16
                       : terms <= std::numeric_limits<std::uint32_t>::max() ? Type::uint32
                                                                            : Type::uint64;
  Type const working = type == Type::boolean ? counter : type;
  tree.check_size(shape, working);
  if (terms == 0) return tree.constant(type, {}, shape);
  int const left = tree.cast(a, working);
  int const right = tree.cast(b, working);
  return tree.cast(terms == 1 ? outer_product_node(tree, left, right) : tree.multiply(left, right, shape),
                   type);
}

}  // namespace

int product_node(TreeBuilder& tree, int a, int b) {
  Dims const given[2] = {tree.shape(a), tree.shape(b)};
  auto const refuse = [&](std::string_view reason) {
    tree.site().fail("shapes {} and {} cannot be multiplied as matrices: {}", to_string(given[0]),
                     to_string(given[1]), reason);
  };
  if (given[0].empty() || given[1].empty()) refuse("a number has no rows or columns; '*' scales by it");
  bool const is_row = given[0].size() == 1;
  bool const is_column = given[1].size() == 1;
  if (is_row) a = tree.permute(a, {new_axis, 0});
  if (is_column) b = tree.permute(b, {0, new_axis});
  Dims const left = tree.shape(a);
  Dims const right = tree.shape(b);
  if (columns_of(left) != rows_of(right)) {
    refuse(fmt::format("the first has {}, but the second has {}", counted(columns_of(left), "column"),
                       counted(rows_of(right), "row")));
  }
  if (!shapes_agree(batch_of(left), batch_of(right))) refuse("the axes before the last two do not broadcast");

  Dims shape = broadcast_shape(batch_of(left), batch_of(right));
  shape.push_back(rows_of(left));
  shape.push_back(columns_of(right));
  int const product = matrices_node(tree, a, b, shape);
  if (!is_row && !is_column) return product;
  Dims kept;
  for (std::int64_t axis = 0, rank = std::ssize(shape); axis < rank; ++axis) {
    if (!(is_row && axis == rank - 2) && !(is_column && axis == rank - 1)) kept.push_back(axis);
  }
  return tree.permute(product, kept);
}

}  // namespace transom::expr
