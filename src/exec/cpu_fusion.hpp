// On the CPU, several results share one read by way of the cache: each thread makes them all for one small
// box before it takes the next.
#pragma once

#include <optional>

#include "cpu/tile/task.hpp"
#include "expr/ir/program.hpp"

namespace transom::exec {

/// The bytes of all the operands in one box.
inline constexpr std::int64_t cached_box_bytes = std::int64_t{1} << 20;

/// Whether boxes can hold the spans of its inner reductions whole, and it is large enough to need them.
bool cpu_holds_spans(expr::Fusion const& step, std::int64_t box_bytes = cached_box_bytes);

/// Nothing if it all fits in the cache anyway.
std::optional<cpu::Task> plan_cpu_fusion(expr::Fusion const& step, std::int64_t box_bytes = cached_box_bytes);

}  // namespace transom::exec
