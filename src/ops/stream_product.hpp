// Multiplies host operands on a GPU. While one panel is being multiplied, the next is on its way there and
// the one before is on its way back.
#pragma once

#include "expr/backend.hpp"
#include "ops/panel_plan.hpp"
#include "transom/options.hpp"

namespace transom::ops {

inline constexpr std::size_t least_streaming_memory = 1 << 20;

/// On `options.device`, within `options.memory`. It returns when the output is complete.
void stream_product(expr::Product const& product, Options const& options);

/// With `backend` doing the arithmetic, in order on `stream`. Any device will do, the CPU too. Of the
/// options, only the progress counts.
void stream_panels(expr::Product const& product, PanelPlan const& plan, expr::Backend& backend, Device device,
                   void* stream, Options const& options);

}  // namespace transom::ops
