// Sums, minima and maxima on the CPU.
#pragma once

#include <cstddef>
#include <functional>

#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// Gives so many bytes, as `expr::Backend::scratch` does.
using Scratch = std::function<std::byte*(std::size_t)> const&;

/// Returns when it is done. The order in which values are reduced depends on neither the number of threads
/// nor the operands' addresses.
void reduce(expr::Reduction const& step, Scratch scratch);

/// The same under a tuning of the caller's choice. The order does depend on its `tasks` and its tiles.
void reduce(expr::Reduction const& step, Scratch scratch, Tuning const& tuning);

}  // namespace transom::cpu
