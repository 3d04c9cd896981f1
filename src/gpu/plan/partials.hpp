// Where a reduction's partial results lie, and the next round, which reduces them.
#pragma once

#include <cstddef>

#include "gpu/plan/formula_plan.hpp"

namespace transom::gpu {

/// One group's results: dense over the kept axes, in the nest's order.
struct Partials {
  Dims strides;
  std::int64_t bytes;
};

Partials partials_of(LoopNest const& nest, expr::Type type);

/// The scratch for all the partial results of a plan.
std::size_t partial_bytes(expr::Reduction const& step, FormulaPlan const& plan);

class NextRound {
 public:
  NextRound(expr::Reduction const& previous, FormulaPlan const& plan, std::byte* partials);

  [[nodiscard]] expr::Reduction step() const { return {program_, {}, nest_, fold_, output_type_}; }

 private:
  expr::Program program_;
  LoopNest nest_;
  expr::Op fold_;
  expr::Type output_type_;
};

}  // namespace transom::gpu
