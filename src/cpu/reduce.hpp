// Sums, minima and maxima on the CPU.
#pragma once

#include <cstddef>
#include <functional>

#include "expr/program.hpp"

namespace transom::cpu {

/// Gives so many bytes, as `expr::Backend::scratch` does.
using Scratch = std::function<std::byte*(std::size_t)> const&;

/// Returns when it is done. The order in which values are folded depends on neither the number of threads
/// nor the operands' addresses.
void reduce(expr::Reduction const& step, Scratch scratch);

}  // namespace transom::cpu
