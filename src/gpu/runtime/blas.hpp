// A vendor's BLAS, started in one context.
#pragma once

#include "expr/product.hpp"

namespace transom::gpu {

class Blas {
 public:
  virtual ~Blas() = default;

  /// Queues a product of floats, of whose batch at most one axis is longer than 1. It never lowers the
  /// precision. Many threads may call it at once.
  virtual void multiply(expr::Product const& product, void* stream) const = 0;
};

}  // namespace transom::gpu
