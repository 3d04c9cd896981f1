// A product that is too large for one go is cut into *panels*: smaller products over ranges of its axes.
#pragma once

#include <functional>

#include "expr/product.hpp"

namespace transom::expr {

/// The extents of a panel, or where one begins.
struct Panel {
  Dims batch = {};
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;

  friend bool operator==(Panel const&, Panel const&) = default;
};

[[nodiscard]] inline Panel whole(Product const& product) {
  return {product.batch, product.m, product.n, product.k};
}

/// How many matrices of a stack a panel takes. Those that repeat count once.
[[nodiscard]] std::int64_t matrices_in(Panel const& panel, Matrices const& stack);

[[nodiscard]] std::int64_t panel_count(Product const& product, Panel const& size);

/// Halves the outermost axis of the batch that can be. False if none can.
bool halve_batch(Panel& size);

/// Calls `visit(panel, corner)`, with the terms as the innermost loop, then the rows, the columns and the
/// batch. An axis of a panel's batch can have size 1.
void for_each_panel(Product const& product, Panel const& size,
                    std::function<void(Product const&, Panel const&)> const& visit);

}  // namespace transom::expr
