// Multiplies host operands on a GPU, in panels that fit its memory. While one panel is being multiplied, the
// next is on its way there and the one before is on its way back.
#pragma once

#include "expr/lower/backend.hpp"
#include "expr/lower/matmul.hpp"
#include "transom/options.hpp"

namespace transom::exec {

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
  PanelSlots sums;  ///< Where K is cut: the sums so far, and the latest panel's.

  [[nodiscard]] std::int64_t bytes() const {
    return a.bytes * a.count + b.bytes * b.count + out.bytes * out.count + sums.bytes * sums.count;
  }
};

/// The quickest plan within `memory` bytes, which are at least a few thousand.
[[nodiscard]] PanelPlan plan_panels(expr::Matmul const& matmul, std::int64_t memory);

inline constexpr std::size_t least_streaming_memory = 1 << 20;

/// On `options.device`, within `options.memory`. It returns when the output is complete.
void stream_matmul(expr::Matmul const& matmul, Options const& options);

/// With `backend` doing the arithmetic, in order on `stream`. Any device will do, the CPU too. Of the
/// options, only the progress counts.
void stream_panels(expr::Matmul const& matmul, PanelPlan const& plan, expr::Backend& backend, Device device,
                   void* stream, Options const& options);

}  // namespace transom::exec
