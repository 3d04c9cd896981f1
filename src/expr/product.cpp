#include "expr/product.hpp"

#include <array>

#include "expr/types.hpp"

namespace transom::expr {
namespace {

/// Over the batch, the output's rows and columns, and the terms. A stride of 0 gives size 1.
View spread(Product const& product, Matrices const& stack, std::array<std::int64_t, 3> last_strides) {
  Dims shape = product.batch;
  Dims strides = stack.batch_strides;
  for (std::int64_t const extent : {product.m, product.n, product.k}) shape.push_back(extent);
  for (std::int64_t const stride : last_strides) strides.push_back(stride);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) shape[axis] = 1;
  }
  return {stack.data, to_dtype(stack.type), shape, strides};
}

}  // namespace

View Product::view_of(Matrices const& stack, std::int64_t rows, std::int64_t columns) const {
  Dims shape;
  Dims strides;
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    shape.push_back(stack.batch_strides[axis] == 0 ? 1 : batch[axis]);
    strides.push_back(stack.batch_strides[axis]);
  }
  shape.push_back(rows);
  shape.push_back(columns);
  strides.push_back(stack.row_stride);
  strides.push_back(stack.column_stride);
  return {stack.data, to_dtype(stack.type), shape, strides};
}

Matrices matrices_of(ConstView const& view) {
  std::size_t const row_axis = view.rank() - 2;
  auto const size = static_cast<std::int64_t>(view.dtype().size());
  Matrices stack{.data = static_cast<std::byte*>(const_cast<void*>(view.data())),
                 .type = to_type(view.dtype()).value(),
                 .row_stride = view.byte_strides()[row_axis],
                 .column_stride = view.byte_strides()[row_axis + 1],
                 .batch_strides = {}};
  std::int64_t const columns = view.shape()[row_axis + 1];
  if (columns == 1) stack.column_stride = size;
  if (view.shape()[row_axis] == 1) stack.row_stride = stack.column_stride == size ? columns * size : size;
  for (std::size_t axis = row_axis; axis-- > 0;) {
    stack.batch_strides.push_back(view.shape()[axis] == 1 ? 0 : view.byte_strides()[axis]);
  }
  return stack;
}

ProductAsSum::ProductAsSum(Product const& product) : output_type_(product.out.type) {
  auto const& [batch, m, n, k, out, a, b] = product;
  Type const sum = product.sum_type();
  auto const add_factor = [&](int index, Type type) {
    auto& instructions = program_.instructions;
    instructions.push_back({.op = Op::input, .type = type, .index = index});
    int const read = static_cast<int>(instructions.size()) - 1;
    if (type != sum) instructions.push_back({.op = Op::cast, .type = sum, .arguments = {read}});
    return static_cast<int>(instructions.size()) - 1;
  };
  std::array const factors{add_factor(0, a.type), add_factor(1, b.type), 0};
  program_.instructions.push_back({.op = Op::multiply, .type = sum, .arguments = factors});

  Dims shape = batch;
  for (std::int64_t const extent : {m, n, k}) shape.push_back(extent);
  std::array<ConstView, 2> const inputs{spread(product, a, {a.row_stride, 0, a.column_stride}),
                                        spread(product, b, {0, b.column_stride, b.row_stride})};
  nest_ = make_reduction_nest(spread(product, out, {out.row_stride, out.column_stride, 0}), shape, inputs);
}

}  // namespace transom::expr
