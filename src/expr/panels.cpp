#include "expr/panels.hpp"

#include <algorithm>

#include "portable/arithmetic.hpp"

namespace transom::expr {
namespace {

using portable::divide_up;

Product panel_at(Product product, Panel const& size, Panel const& corner) {
  auto& [batch, m, n, k, out, a, b] = product;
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
  return product;
}

}  // namespace

std::int64_t matrices_in(Panel const& panel, Matrices const& stack) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < panel.batch.size(); ++axis) {
    if (stack.batch_strides[axis] != 0) count *= panel.batch[axis];
  }
  return count;
}

std::int64_t panel_count(Product const& product, Panel const& size) {
  std::int64_t count =
      divide_up(product.m, size.m) * divide_up(product.n, size.n) * divide_up(product.k, size.k);
  for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
    count *= divide_up(product.batch[axis], size.batch[axis]);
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

void for_each_panel(Product const& product, Panel const& size,
                    std::function<void(Product const&, Panel const&)> const& visit) {
  Panel corner{size.batch};
  for (std::int64_t number = 0, count = panel_count(product, size); number < count; ++number) {
    std::int64_t rest = number;
    auto const take = [&](std::int64_t extent, std::int64_t step) {
      std::int64_t const panels = divide_up(extent, step);
      std::int64_t const index = rest % panels;
      rest /= panels;
      return index * step;
    };
    corner.k = take(product.k, size.k);
    corner.m = take(product.m, size.m);
    corner.n = take(product.n, size.n);
    for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
      corner.batch[axis] = take(product.batch[axis], size.batch[axis]);
    visit(panel_at(product, size, corner), corner);
  }
}

}  // namespace transom::expr
