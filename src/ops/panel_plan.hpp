// How to cut a product of host operands so that it passes through a GPU's memory.
#pragma once

#include "expr/panels.hpp"

namespace transom::ops {

/// An operand that has several panels gets two slots, so that one can be moved while the other is in use.
struct PanelSlots {
  std::int64_t bytes = 0;  ///< Of each.
  int count = 0;
};

struct PanelPlan {
  expr::Panel size;
  PanelSlots a;
  PanelSlots b;
  PanelSlots out;
  PanelSlots sums;  ///< Where the terms are cut: those so far, and the latest panel's.

  [[nodiscard]] std::int64_t bytes() const {
    return a.bytes * a.count + b.bytes * b.count + out.bytes * out.count + sums.bytes * sums.count;
  }
};

/// The quickest plan within `memory` bytes, which are at least a few thousand.
[[nodiscard]] PanelPlan plan_panels(expr::Product const& product, std::int64_t memory);

}  // namespace transom::ops
