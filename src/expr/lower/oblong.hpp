// The transpose in place of a matrix that is larger than the scratch, whatever its sides have in common.
#pragma once

#include "expr/lower/in_place.hpp"

namespace transom::expr {

struct DenseMatrix {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t element_bytes;

  [[nodiscard]] std::int64_t bytes() const { return rows * columns * element_bytes; }
};

/// Some of its copies are from the array to itself, and may overlap. Those have still to be sent through the
/// scratch, above its first `edge_bytes`.
struct OblongPlan {
  std::vector<InPlacePlan::Move> steps;
  std::int64_t edge_bytes = 0;
  std::int64_t panel_bytes = 0;  ///< Of the largest such copy.
};

OblongPlan plan_oblong(DenseMatrix matrix, InPlaceTuning const& tuning);

}  // namespace transom::expr
