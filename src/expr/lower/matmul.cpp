#include "expr/lower/matmul.hpp"
#include <algorithm>
#include <array>
#include "core/dtypes.hpp"
#include "math/arithmetic.hpp"

namespace transom::expr {
namespace {

/// Over the batch, the output's rows and columns, and K. A stride of 0 gives size 1.
View spread(Matmul const& matmul, Matrices const& stack, std::array<std::int64_t, 3> last_strides) {
  Dims shape = matmul.batch;
  Dims strides = stack.batch_strides;
  for (std::int64_t const extent : {matmul.m, matmul.n, matmul.k}) shape.push_back(extent);
  for (std::int64_t const stride : last_strides) strides.push_back(stride);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) shape[axis] = 1;
  }
  return {stack.data, to_dtype(stack.type), shape, strides};
}

}  // namespace

View Matmul::view_of(Matrices const& stack, std::int64_t rows, std::int64_t columns) const {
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

MatmulAsSum::MatmulAsSum(Matmul const& matmul) : output_type_(matmul.out.type) {
  auto const& [batch, m, n, k, out, a, b, modulo] = matmul;
  Type const sum = matmul.sum_type();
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
  std::array<ConstView, 2> const inputs{spread(matmul, a, {a.row_stride, 0, a.column_stride}),
                                        spread(matmul, b, {0, b.column_stride, b.row_stride})};
  nest_ = make_reduction_nest(spread(matmul, out, {out.row_stride, out.column_stride, 0}), shape, inputs);
}

namespace {

using math::divide_up;

Matmul panel_at(Matmul matmul, Panel const& size, Panel const& corner) {
  auto& [batch, m, n, k, out, a, b, modulo] = matmul;
  out.data += corner.m * out.row_stride + corner.n * out.column_stride;
  a.data += corner.m * a.row_stride + corner.k * a.column_stride;
  b.data += corner.k * b.row_stride + corner.n * b.column_stride;
  m = std::min(size.m, m - corner.m);
  n = std::min(size.n, n - corner.n);
  k = std::min(size.k, k - corner.k);
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    for (Matrices* const stack : {&out, &a, &b})
      stack->data += corner.batch[axis] * stack->batch_strides[axis];
    batch[axis] = std::min(size.batch[axis], batch[axis] - corner.batch[axis]);
  }
  return matmul;
}

}  // namespace

std::int64_t matrices_in(Panel const& panel, Matrices const& stack) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < panel.batch.size(); ++axis) {
    if (stack.batch_strides[axis] != 0) count *= panel.batch[axis];
  }
  return count;
}

std::int64_t panel_count(Matmul const& matmul, Panel const& size) {
  std::int64_t count =
      divide_up(matmul.m, size.m) * divide_up(matmul.n, size.n) * divide_up(matmul.k, size.k);
  for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
    count *= divide_up(matmul.batch[axis], size.batch[axis]);
  return count;
}

bool halve_batch(Panel& size) {
  for (std::size_t axis = size.batch.size(); axis-- > 0;) {
    if (size.batch[axis] == 1) continue;
    size.batch[axis] = divide_up<std::int64_t>(size.batch[axis], 2);
    return true;
  }
  return false;
}

void for_each_panel(Matmul const& matmul, Panel const& size,
                    std::function<void(Matmul const&, Panel const&)> const& visit) {
  Panel corner{size.batch};
  for (std::int64_t number = 0, count = panel_count(matmul, size); number < count; ++number) {
    std::int64_t rest = number;
    auto const take = [&](std::int64_t extent, std::int64_t step) {
      std::int64_t const panels = divide_up(extent, step);
      std::int64_t const index = rest % panels;
      rest /= panels;
      return index * step;
    };
    corner.k = take(matmul.k, size.k);
    corner.m = take(matmul.m, size.m);
    corner.n = take(matmul.n, size.n);
    for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
      corner.batch[axis] = take(matmul.batch[axis], size.batch[axis]);
    visit(panel_at(matmul, size, corner), corner);
  }
}

}  // namespace transom::expr
